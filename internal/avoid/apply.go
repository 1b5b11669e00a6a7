package avoid

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// InTraits makes the avoidances that a trait can say part of what is known of the model. The pipeline does the rest.
func InTraits(model *models.Traits, own []canonical.Avoidance) {
	for _, a := range own {
		switch a.What {
		case imageSide:
			lower(&model.Media.MaxSide, a.Number)
		case imageBytes:
			lower(&model.Media.MaxImageBytes, a.Number)
		case imageCount:
			lower(&model.Media.MaxImages, a.Number)
		case pageCount:
			lower(&model.Media.MaxPages, a.Number)
		case bodyBytes:
			lower(&model.Media.MaxBody, a.Number)
		case missingReasoning:
			model.Roles.Reasoning.OnCalls = true
			model.Roles.Reasoning.OnAnswers = true
			model.Roles.Reasoning.Unasked = true
		case unsignedCall:
			model.Roles.Reasoning.SignedCalls = true
		case toolCount:
			lower(&model.Tools.Max, a.Number)
		case forcedChoice:
			model.Tools.NoForcedChoice = true
		case lateResult:
			model.Tools.NoLateResult = true
		case systemRole:
			model.Roles.NoSystem = true
		case developerRole:
			model.Roles.NoDeveloper = true
		case laterSystem:
			model.Roles.NoLaterSystem = true
			model.Roles.Template.OneSystem = true
		case repeatedRole:
			model.Roles.Template.Alternate = true
		case finalAnswer:
			model.Roles.NoFinalAnswer = true
		}
	}
}

// lower lowers a limit, for which zero means none.
func lower(limit *int, to int) {
	if to > 0 && (*limit == 0 || to < *limit) {
		*limit = to
	}
}

// InHistory takes refused tools, attachments and reasoning out of the export's own copies of the setup and the turns.
func InHistory(x *wire.Export, own []canonical.Avoidance) {
	if has(own, tool) || has(own, allTools) {
		leaveOutTools(x, own)
	}
	hasMedia := has(own, attachment) || has(own, mediaType)
	hasReasoning := has(own, reasoning)
	needsSignatures := has(own, unsignedCall)
	if !hasMedia && !hasReasoning && !needsSignatures {
		return
	}
	x.Turns = slices.Clone(x.Turns)
	for i := range x.Turns {
		t := &x.Turns[i]
		if hasMedia {
			replaceAttachments(x, t, own)
		}
		if hasReasoning {
			leaveOutReasoning(x, t, own)
		}
		if needsSignatures && t.Role == canonical.RoleAssistant && !slices.ContainsFunc(t.Blocks, holdsReasoning) {
			t.Altered = true // it has lost its signature, so it gets the stand-in even if this model made it
		}
	}
}

func leaveOutTools(x *wire.Export, own []canonical.Avoidance) {
	x.Setup = new(*x.Setup)
	x.Setup.Tools = slices.DeleteFunc(slices.Clone(x.Setup.Tools), func(t canonical.Tool) bool {
		this := avoidTool(t)
		refused := slices.ContainsFunc(own, func(a canonical.Avoidance) bool {
			isThis := a.What == tool && a.Name == this.Name && a.Number == this.Number
			return isThis || a.What == allTools
		})
		if refused {
			x.Notef(wire.ChangeToolSchema, nil, "the tool %q is left out, as the model has refused it", this.Name)
		}
		return refused
	})
	if len(x.Setup.Tools) == 0 && !x.Given(x.Layout.Tools) {
		x.Layout.Tools.Remove(x.Settings) // an imported request leaves its list there, empty
		x.Settings.Delete(x.Layout.NeedTools...)
	}
}

// attachments yields the media blocks of a turn, those in its results too, and counts them from zero.
func attachments(t *stored.Turn) iter.Seq2[int, *stored.Block] {
	return func(yield func(int, *stored.Block) bool) {
		n := 0
		visit := func(b *stored.Block) bool {
			if b.Kind != canonical.KindMedia || b.Media == nil {
				return true
			}
			n++
			return yield(n-1, b)
		}
		for i := range t.Blocks {
			b := &t.Blocks[i]
			if !visit(b) {
				return
			}
			for j := range b.Content {
				if !visit(&b.Content[j]) {
					return
				}
			}
		}
	}
}

func replaceAttachments(x *wire.Export, t *stored.Turn, own []canonical.Avoidance) {
	var refused []int
	for n, b := range attachments(t) {
		found := placed{seq: t.Seq, number: n, block: b, media: identify(b, x.Attachments)}
		if slices.ContainsFunc(own, found.isAvoidedBy) {
			refused = append(refused, n)
		}
	}
	if len(refused) == 0 {
		return
	}
	alter(t)
	for n, b := range attachments(t) {
		if !slices.Contains(refused, n) {
			continue
		}
		p := wire.Part{Block: b, Turn: t, Role: canonical.RoleUser, Call: wire.NoCall}
		if m := identify(b, x.Attachments); b.Text != "" || media.Class(m) == "text" {
			x.ReplaceMedia(&p, m) // with the text that it holds
		} else {
			x.LeaveOutMedia(&p, m, "the model has refused it")
		}
		p.Block.Wire = canonical.Wire{Item: b.Wire.Item, ItemID: b.Wire.ItemID} // which hold the blocks after it too
		*b = *p.Block
	}
}

// alter gives t blocks of its own to change, and tells seals and stand-ins that it is not as it arrived.
func alter(t *stored.Turn) {
	t.Altered = true
	t.Blocks = slices.Clone(t.Blocks)
	for i := range t.Blocks {
		t.Blocks[i].Content = slices.Clone(t.Blocks[i].Content)
	}
}

func holdsReasoning(b stored.Block) bool {
	return b.Kind == canonical.KindReasoning || b.Signature != ""
}

// leaveOutReasoning takes the reasoning and the signatures from t, unless it is newer than every refusal of them.
func leaveOutReasoning(x *wire.Export, t *stored.Turn, own []canonical.Avoidance) {
	covers := func(a canonical.Avoidance) bool { return a.What == reasoning && (a.Seq == 0 || t.Seq <= a.Seq) }
	if !slices.ContainsFunc(own, covers) || !slices.ContainsFunc(t.Blocks, holdsReasoning) {
		return
	}
	alter(t)
	t.Blocks = slices.DeleteFunc(t.Blocks, func(b stored.Block) bool { return b.Kind == canonical.KindReasoning })
	for i := range t.Blocks {
		t.Blocks[i].Signature = ""
		if t.Blocks[i].Kind != canonical.KindOpaque {
			t.Blocks[i].Wire.ItemID = "" // an item's id is refused without the reasoning that led to it
		}
	}
	x.Note(wire.ChangeReasoning, t, "reasoning is left out, as the model has refused it")
}

// InSettings fits the finished settings, and the extra fields of messages. What the caller gave stays, with a note.
func InSettings(x *wire.Export, own []canonical.Avoidance) {
	for _, a := range own {
		if a.What == field {
			leaveOutField(x, a.Name)
			continue
		}
		at := wire.Path(strings.Split(a.Name, "."))
		if v := at.Get(x.Settings); v != nil && isSetting(&x.Layout, at[0]) {
			fitSetting(x, a, at, v)
		}
	}
}

func fitSetting(x *wire.Export, a canonical.Avoidance, at wire.Path, v *jsonx.Value) {
	const refusedValue = "the model has refused that value"
	switch a.What {
	case setting:
		x.FitSetting(at, nil, "the model has refused it")
	case settingName:
		x.RenameSetting(at, append(slices.Clone(at[:len(at)-1]), a.Value))
	case settingValues:
		allowed := strings.Split(a.Value, ",")
		if !slices.Contains(allowed, strings.ToLower(v.Str())) {
			x.FitSetting(at, nearest(v.Str(), allowed), refusedValue)
		}
	case settingMin, settingMax:
		if bound, err := jsonx.ParseString(a.Value); err == nil && isPast(v, bound, a.What) {
			x.FitSetting(at, bound, refusedValue)
		}
	}
}

// nearest returns the allowed level that is nearest to one of effort, or nil for any other word.
func nearest(level string, allowed []string) *jsonx.Value {
	found := models.Thinking{Efforts: allowed}.NearestEffort(strings.ToLower(level))
	if found == "" {
		return nil
	}
	return jsonx.Text(found)
}

// isPast reports whether v is a number below a settingMin, or above a settingMax.
func isPast(v, bound *jsonx.Value, what string) bool {
	n, err := strconv.ParseFloat(v.JSON(), 64)
	limit, boundErr := strconv.ParseFloat(bound.JSON(), 64)
	if err != nil || boundErr != nil {
		return false
	}
	if what == settingMin {
		return n < limit
	}
	return n > limit
}
