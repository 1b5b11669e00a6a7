package avoid

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/refusal"
	"github.com/histstore/histstore/internal/stored"
)

// A placed attachment is one with its place in the history.
type placed struct {
	seq, number int
	block       *stored.Block
	media       *canonical.Media // with its true type
}

func identify(b *stored.Block, store media.Store) *canonical.Media {
	m, _, _ := media.Identify(*b.Media, formats.FileHosts, store) // one that cannot be read keeps the type that it claims
	return m
}

// document is the class of all that is neither image, audio nor video.
const document = "document"

func (p placed) class() string {
	switch class := media.Class(p.media); class {
	case "image", "audio", "video":
		return class
	default:
		return document
	}
}

func (p placed) isAvoidedBy(a canonical.Avoidance) bool {
	switch {
	case a.What == attachment:
		return a.Seq == p.seq && a.Number == p.number
	case a.What != mediaType:
		return false
	case strings.HasSuffix(a.Name, ":"):
		return strings.HasPrefix(p.address(), a.Name)
	default:
		return a.Name == p.media.Type || a.Name == p.class()+"/*"
	}
}

var (
	// accepted begins the part of an error that names what the model does take.
	accepted = refusal.AnyOf(`\b(expected|supported (?:\w+ )?(?:types|formats|values)|try again with|should be|one of|only supports?|verify that)\b`)

	namedClass = refusal.AnyOf(`(?:\b|_)(image|audio|video|document|pdf|vision)s?(?:\b|_)`)
	namedType  = refusal.AnyOf(`(?:unsupported mime.?type|mime.?type parameter with value|(?:media|mime).?type):? ((?:image|audio|video|application|text)/[\w.+-]*\w)`)
	namedStore = refusal.AnyOf(`support the (s3)`)

	// takesNone is about a whole class, and aboutOne about something less.
	takesNone = refusal.AnyOf(
		`(not|n't) (support|accept|enabled|allowed)|unsupported (content|part)|unknown variant|only supported by|no endpoints found`,
		`expected to be either|not a (multi-?modal|vision|vlm)|at most 0 |missing data required for`,
	)
	aboutOne = refusal.AnyOf(`format|mime|media.type|file type|animated|size|dimension|url(s|\b.{0,12}(is|are) not)|role|(assistant|system|tool) (message|turn|result)`)

	mostPixels  = refusal.AnyOf(`dimension.*?(\d{3,5}) ?(?:pixels|px)`)
	mostPatches = refusal.AnyOf(`patches.*limit of (\d{1,7})\b`)
	mostBytes   = refusal.AnyOf(`image.*bytes > (\d{4,10}) bytes`)
	mostMB      = refusal.AnyOf(`image.*(?:exceeds|larger than|below|under) (\d{1,3}) ?mi?b`)
	mostImages  = refusal.AnyOf(`(?:at most|up to|maximum of|more than) (\d{1,4}) image`, `too (?:many images|much media).*?(?:>|max\w*(?: is)?:?|limit(?: is|:)?) (\d{1,4})\b`)
	mostPages   = refusal.AnyOf(`(?:at most|maximum of) (\d{1,5}) (?:pdf )?pages`)
)

// forMedia goes from a limit that attachments can be fitted to, over a kind that the
// model never takes, to the very attachments that it may have meant.
func (r *Refused) forMedia() []Remedy {
	sideOfPatches := media.PatchSide * int(math.Sqrt(float64(r.number(mostPatches))))
	remedies := []Remedy{
		limit(imageSide, cmp.Or(r.number(mostPixels), sideOfPatches)),
		limit(imageBytes, cmp.Or(r.number(mostBytes), r.number(mostMB)*1_000_000)),
		limit(imageCount, r.number(mostImages)),
		limit(pageCount, r.number(mostPages)),
	}
	suspects := r.suspects()
	return append(remedies, r.refusedKinds(suspects), oneByOne(r.notYetAccepted(suspects)), oneByOne(suspects))
}

// suspects returns the attachments that fit all that the error says.
func (r *Refused) suspects() []placed {
	class := r.refusedClass()
	unfit := func(p placed) bool { return class != "" && p.class() != class }
	if pointed := slices.DeleteFunc(r.pointedAt(), unfit); len(pointed) > 0 {
		return r.narrow(pointed)
	}
	return r.narrow(slices.DeleteFunc(r.sent(r.Body), unfit))
}

// refusedClass returns the class that the error is about, or "".
func (r *Refused) refusedClass() string {
	switch word := r.Before(accepted).Find(namedClass); word {
	case "vision":
		return "image"
	case "pdf":
		return document
	default:
		return word
	}
}

// narrow applies each further hint of the error that some suspect fits.
func (r *Refused) narrow(suspects []placed) []placed {
	acceptedClass := r.After(accepted).Find(namedClass)
	refusedType := r.Find(namedType)
	store := r.Find(namedStore)
	unfetched := r.Says(refusal.Unfetched)
	for _, fits := range []func(placed) bool{
		func(p placed) bool { return p.address() != "" && strings.Contains(r.Text, p.address()) },
		func(p placed) bool { return unfetched && p.address() != "" },
		func(p placed) bool { return store != "" && strings.HasPrefix(p.address(), store+":") },
		func(p placed) bool { return refusedType != "" && p.media.Type == refusedType },
		func(p placed) bool { return p.class() != acceptedClass },
		func(p placed) bool { return acceptedClass == "pdf" && !media.IsPDF(p.media) && p.class() != "image" },
	} {
		if fitting := slices.DeleteFunc(slices.Clone(suspects), func(p placed) bool { return !fits(p) }); len(fitting) > 0 {
			suspects = fitting
		}
	}
	return suspects
}

// refusedKinds returns the remedy for an error which says that the model takes nothing like the suspects.
func (r *Refused) refusedKinds(suspects []placed) Remedy {
	var remedy Remedy
	for _, p := range suspects {
		kind := canonical.Avoidance{What: mediaType, Name: r.refusedKind(p)}
		if kind.Name != "" && p.isAvoidedBy(kind) && !slices.Contains(remedy, kind) {
			remedy = append(remedy, kind)
		}
	}
	return remedy
}

var wrongLabel = refusal.AnyOf(`(not|n't) match|appears to be`)

func (r *Refused) refusedKind(p placed) string {
	if store := r.Find(namedStore); store != "" {
		return store + ":"
	}
	if refusedType := r.Find(namedType); refusedType != "" && !r.Says(wrongLabel) {
		return refusedType
	}
	if r.Says(takesNone) && !r.Before(accepted).Says(aboutOne) {
		return p.class() + "/*"
	}
	return ""
}

func oneByOne(suspects []placed) Remedy {
	var remedy Remedy
	for _, p := range suspects {
		remedy = append(remedy, canonical.Avoidance{What: attachment, Seq: p.seq, Number: p.number})
	}
	return remedy
}

// notYetAccepted returns the suspects that came after the model's last answer.
func (r *Refused) notYetAccepted(suspects []placed) []placed {
	answered := 0
	for i := range r.Turns {
		if req := r.Turns[i].Request; req != nil && r.Target == (Target{req.Format, req.Model}) {
			answered = r.Turns[i].Seq
		}
	}
	return slices.DeleteFunc(slices.Clone(suspects), func(p placed) bool { return p.seq < answered })
}

// pointedAt returns the attachments in the innermost place that the error names and that has any.
func (r *Refused) pointedAt() []placed {
	trails := r.pointers(r.Body.Get(r.Layout.History))
	if len(trails) == 0 {
		return nil
	}
	for _, v := range slices.Backward(trails[0]) {
		if found := r.sent(v); len(found) > 0 {
			return found
		}
	}
	return nil
}

// sent returns the attachments of the history that a part of the body holds.
func (r *Refused) sent(part *jsonx.Value) []placed {
	texts := map[string]bool{}
	collectTexts(part, texts)
	var found, others []placed
	matched := map[string]bool{}
	for i := range r.Turns {
		t := &r.Turns[i]
		for n, b := range attachments(t) {
			p := placed{seq: t.Seq, number: n, block: b, media: identify(b, nil)} // a refusal has them loaded
			if text := p.foundIn(texts); text != "" {
				matched[text] = true
				found = append(found, p)
			} else if p.class() == "image" && media.HasData(p.media) {
				others = append(others, p)
			}
		}
	}
	for text := range texts {
		if !matched[text] && media.IsImage(media.Portable(canonical.Media{Data: text}, nil)) {
			return append(found, r.scaled(others)...)
		}
	}
	return found
}

// scaled returns the images that may be behind one which the export has scaled or converted: those that the body lacks.
func (r *Refused) scaled(images []placed) []placed {
	texts := map[string]bool{}
	collectTexts(r.Body, texts)
	return slices.DeleteFunc(images, func(p placed) bool { return p.foundIn(texts) != "" })
}

// foundIn returns the text of a body that stands for the attachment, or "".
func (p placed) foundIn(texts map[string]bool) string {
	for _, text := range []string{p.block.Media.Data, media.StandardBase64(p.media.Data), p.address(), p.block.Text.Unescape()} {
		if text != "" && texts[text] {
			return text
		}
	}
	return ""
}

var heldAt = refusal.AnyOf(`"\w*(?:_id|Id|[uU]ri)":"([^"]+)"`)

// address returns the attachment's URL. Where the provider holds the file, only the template has its address or its id.
func (p placed) address() string {
	if m := p.block.Media; m.URL != "" || media.HasData(m) {
		return m.URL
	}
	if found := heldAt().FindStringSubmatch(p.block.Wire.Form); found != nil {
		return found[1]
	}
	return ""
}

// collectTexts notes each string in v, and of a data URL its data.
func collectTexts(v *jsonx.Value, texts map[string]bool) {
	if v.Kind() == jsonx.String {
		text := v.Str()
		if _, data, ok := media.SplitDataURL(text); ok {
			text = data
		}
		texts[text] = true
	}
	for _, inner := range slices.Concat(v.Items(), v.Members()) {
		collectTexts(inner, texts)
	}
}
