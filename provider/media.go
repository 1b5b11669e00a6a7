package provider

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// mediaState is what an export has learned of its attachments.
type mediaState struct {
	taken  map[*canonical.Media]inspection // those that the model can take, one by one
	opaque bool                            // some opaque block is sent, and may hold more

	room    int // for their data in the body
	sent    int // the length of that data
	changed int // the seq of the first turn whose media the model does not see as it was, or zero
}

// An inspection is what adaptMedia found of an attachment.
type inspection struct {
	info               media.Info
	firstNote, endNote int // its notes are Report[firstNote:endNote]
}

// adaptMedia picks the form of media, or puts a text in its place. Where it may sit is
// the business of arrange, and its size and number that of fitMedia.
func (e *encoder) adaptMedia(p *wire.Part) {
	given := cmp.Or(p.Block.Media, &canonical.Media{})
	e.Size += media.DataLen(given) + len(given.URL)
	m, info, fault := media.Identify(*given, formats.FileHosts, e.Attachments)
	if errors.Is(fault, media.ErrLost) {
		e.leaveOut(p, m, fault.Error())
		return
	}
	usual := e.usualForm(m)
	own := e.keepsForm(p, m)
	isText := p.Block.Text != "" || media.Class(m) == "text" && media.HasData(m)
	hasNoForm := !own && usual == nil
	if hasNoForm || isText && e.Traits.Media.NoDocuments {
		e.ReplaceMedia(p, m)
		return
	}
	if own && e.arrivedEmpty(p) {
		fault = media.ErrEmpty
	}
	trusted := own && media.HasData(m) && e.isModelsOwnWork(p.Turn)
	if fault != nil && !trusted {
		e.leaveOut(p, m, fault.Error())
		return
	}
	if reason := e.refusal(p, m, &info); reason != "" {
		e.leaveOut(p, m, reason)
		return
	}

	firstNote := len(e.Report)
	if own {
		e.repairOwn(p, m, usual)
	} else {
		e.useUsualForm(p, m, usual)
	}
	if e.media.taken == nil {
		e.media.taken = map[*canonical.Media]inspection{}
	}
	e.media.taken[p.Block.Media] = inspection{info: info, firstNote: firstNote, endNote: len(e.Report)}
}

// isModelsOwnWork reports whether a turn is a whole answer of the model that is asked. Its media goes back
// as the model made it, since a signature may be bound to it.
func (e *encoder) isModelsOwnWork(t *stored.Turn) bool {
	return t.Role == canonical.RoleAssistant && !t.Imported && !wire.MayHaveLostSignature(t) && e.SameModel(t)
}

// usualForm returns the target's form for media, or nil if it has none.
func (e *encoder) usualForm(m *canonical.Media) *jsonx.Template {
	if !media.HasData(m) && m.URL == "" {
		return nil
	}
	return e.Forms.Media(e.onceConverted(m), &e.Traits)
}

// onceConverted returns media with a type that it can be sent in.
func (e *encoder) onceConverted(m *canonical.Media) *canonical.Media {
	if !canConvert(m) || e.Traits.Media.TakesImage(m.Type) {
		return m
	}
	converted := *m
	converted.Type = media.PNG
	return &converted
}

func canConvert(m *canonical.Media) bool { return media.HasData(m) && media.CanConvert(m.Type) }

// keepsForm reports whether media is sent in the form that it arrived in.
func (e *encoder) keepsForm(p *wire.Part, m *canonical.Media) bool {
	if p.Form == nil || p.Block.Media == nil {
		return false
	}
	refuses := e.Hooks.RefusesOwnMedia
	return refuses == nil || !refuses(&e.Export, p, e.onceConverted(m))
}

// refusal says why the model does not take a sound attachment, or returns "". m is the attachment
// as it was identified, and p still has it as it is stored. Whatever is not to be sent is named here.
func (e *encoder) refusal(p *wire.Part, m *canonical.Media, info *media.Info) string {
	limits := &e.Traits.Media
	if reason := e.refusalOfType(p, m); reason != "" {
		return reason
	}
	address := p.Block.Media.URL
	offTheWeb := !media.HasData(m) && address != "" && !media.IsOnWeb(address)
	switch {
	case limits.Strict && offTheWeb:
		return "the provider cannot open its address"
	case exceeds(info.Pages, limits.MaxPages):
		return fmt.Sprintf("it has %d pages, and the model takes %d", info.Pages, limits.MaxPages)
	case isDocument(m) && exceeds(media.DataLen(m), limits.MaxDocumentBytes):
		return tooLarge
	}
	return ""
}

const (
	tooLarge  = "it is larger than the model takes"
	otherType = "the model does not take that type"
)

func (e *encoder) refusalOfType(p *wire.Part, m *canonical.Media) string {
	limits := &e.Traits.Media
	switch class := media.Class(m); {
	case class == "image" && limits.NoImages:
		return "the model takes no images"
	case class == "audio" && limits.NoAudio:
		return "the model takes no audio"
	case class == "video" && limits.NoVideo:
		return "the model takes no video"
	case isDocument(m) && limits.NoDocuments:
		return "the model takes no documents"
	case media.OnlyClassKnown(m):
	case class == "audio" && !limits.TakesAudio(m.Type):
		return otherType
	case class == "image" && !limits.TakesImage(e.onceConverted(m).Type):
		guessed := !media.HasData(m) && media.OnlyClassKnown(p.Block.Media)
		if !guessed || !p.Own || limits.Strict {
			return otherType
		}
	case limits.Strict && e.passesForImage(p, m):
		return "it is no image"
	}
	return ""
}

func isDocument(m *canonical.Media) bool {
	class := media.Class(m)
	return class != "image" && class != "audio" && class != "video"
}

// exceeds reports whether n is over a limit, where zero is none.
func exceeds(n, limit int) bool { return limit > 0 && n > limit }

// useUsualForm sends media as one that arrived in another format.
func (e *encoder) useUsualForm(p *wire.Part, m *canonical.Media, usual *jsonx.Template) {
	given := p.Block.Media
	labelled := given.Type != "" && !media.OnlyClassKnown(given)
	isBareData := usual.Get().Hole() == wire.HoleData
	reshaped := p.Form != nil
	if p.Own && isBareData {
		reshaped = reshaped || labelled || given.Data != media.StandardBase64(m.Data)
	}
	switch {
	case labelled && media.BaseType(given.Type) != m.Type:
		e.noteRelabelled(p, m)
	case reshaped:
		e.noteReshaped(p)
	}
	p.Disown()
	p.Form = usual
	m.Data = media.StandardBase64(m.Data)
	if e.Media.MaxTitle > 0 && usual.Has(wire.HoleFile) {
		m.Name = e.title(p, m.Name)
		p.Refitted = true // the first releases sent no title
	}
	p.Edit().Media = m
}

// title returns a document's name, cut to the length that the target takes.
func (e *encoder) title(p *wire.Part, name string) string {
	title, cut := firstChars(name, e.Media.MaxTitle)
	if cut {
		e.Notef(wire.ChangeMedia, p.Turn, "the title of a document is cut to %d characters", e.Media.MaxTitle)
	}
	return title
}

// firstChars returns the first n characters of a text, and reports whether it has more.
func firstChars(text string, n int) (string, bool) {
	for i := range text {
		if n == 0 {
			return text[:i], true
		}
		n--
	}
	return text, false
}

// leaveOut puts a text in the place of media that the format has a place for.
func (e *encoder) leaveOut(p *wire.Part, m *canonical.Media, reason string) {
	e.Size -= media.DataLen(m)
	e.markChanged(p.Turn)
	e.LeaveOutMedia(p, m, reason)
}

// markChanged records that the model will not see a turn's media as it was, so that thinking that followed it is stale.
func (e *encoder) markChanged(t *stored.Turn) {
	if t != nil && (e.media.changed == 0 || t.Seq < e.media.changed) {
		e.media.changed = t.Seq
	}
}
