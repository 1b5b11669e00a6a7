package bedrock

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
)

var (
	imageForm    = wire.Form(`{"image":{"format":$format,"source":{"bytes":$data}}}`)
	documentForm = wire.Form(`{"document":{"format":$format,"name":$file,"source":{"bytes":$data}}}`)
	videoForm    = wire.Form(`{"video":{"format":$format,"source":{"bytes":$data}}}`)
)

func mediaForm(m *canonical.Media, model *models.Traits) *jsonx.Template {
	switch {
	case !media.HasData(m):
		return nil
	case media.IsImage(m):
		return imageForm
	case media.IsDocument(m):
		return documentForm
	case media.Class(m) == "video" && model.Line == models.Nova && media.Extension(m) != "":
		return videoForm
	}
	return nil
}

var mediaRules = wire.MediaRules{Limit: limitMedia, References: []string{"s3Location"}, RefusedInResult: refusedInResult}

// The limits of AWS's service model. Sizes are in base64.
const (
	maxImageBytes    = 5 << 20 // 3.75 MB
	maxDocumentBytes = 6 << 20 // 4.5 MB
	maxSide          = 8000
	maxName          = 200
)

func limitMedia(limits *models.Media, model *models.Traits) {
	// The endpoint names only the usual types of image.
	limits.ImageTypes = slices.DeleteFunc(slices.Clone(limits.ImageTypes), func(mimeType string) bool {
		return !new(models.Media).TakesImage(mimeType)
	})
	limits.NoDocuments = false // it reads them for any model
	limits.MaxImageBytes = cmp.Or(limits.MaxImageBytes, maxImageBytes)
	limits.MaxSide = cmp.Or(limits.MaxSide, maxSide)
	if model.Line != models.Nova { // by its user guide, only the body bounds its PDFs
		limits.MaxDocumentBytes = maxDocumentBytes
	}
}

// refusesOwnMedia and refusedInResult follow recorded refusals.
func refusesOwnMedia(x *wire.Export, p *wire.Part, m *canonical.Media) bool {
	return x.Traits.Line == models.Claude && (media.Class(m) == "video" || isInS3(p))
}

func refusedInResult(p *wire.Part, model *models.Traits) bool {
	return model.Line == models.Nova && media.Class(p.Block.Media) != "image" && isInS3(p)
}

func isInS3(p *wire.Part) bool {
	return !p.Form.Get().Any("image", "document", "video", "audio").Get("source", "s3Location").Missing()
}

// isDocument reports whether a part is a document. That may be an opaque one, made of blocks.
func isDocument(p *wire.Part) bool {
	members := p.Form.Get().Members()
	return len(members) > 0 && members[0].Name == "document"
}

// The limits for one message.
const (
	maxImages    = 20 // and videos
	maxDocuments = 5
)

// fitMedia applies the rules that need a whole message. Documents are named here, in
// wire order, so that a later one never renames an earlier.
func fitMedia(x *wire.Export) {
	f := mediaFitter{x: x, names: map[string]int{}}
	for i := range x.Messages {
		m := &x.Messages[i]
		f.images, f.documents = 0, 0
		f.fit(m.Parts)

		hasDocument := slices.ContainsFunc(m.Parts, func(p wire.Part) bool { return isDocument(&p) })
		if hasDocument && !m.Has(canonical.KindText) {
			m.Parts = append(m.Parts, x.NewText(m.Role, nil, "See the attached document."))
			x.Note(wire.ChangeMedia, m.Parts[0].Turn, "a document gets the text that it needs beside it")
		}
	}
}

type mediaFitter struct {
	x                 *wire.Export
	images, documents int            // in this message
	names             map[string]int // how often each name of a document is in use, in the request
}

func (f *mediaFitter) fit(parts []wire.Part) {
	for i := range parts {
		switch p := &parts[i]; {
		case p.Is(canonical.KindResult):
			f.fit(f.x.Inside(p))
		case !p.Is(canonical.KindMedia):
		case isDocument(p):
			f.fitDocument(p)
		default:
			f.images++
			if f.images > maxImages {
				f.x.ReplaceMedia(p, p.Block.Media)
			}
		}
	}
}

func (f *mediaFitter) fitDocument(p *wire.Part) {
	f.documents++
	if f.documents > maxDocuments {
		f.x.ReplaceMedia(p, p.Block.Media)
		return
	}
	named := *p.Block.Media
	named.Name = f.documentName(named.Name)
	if given := p.Block.Media.Name; named.Name != given && (p.Own || len(given) > maxName) {
		f.x.Notef(wire.ChangeMedia, p.Turn, "a document is named %q, as names must be short, plain and distinct", named.Name)
	}
	p.Edit().Media = &named
}

var notInDocumentName = regexp.MustCompile(`[^a-zA-Z0-9()\[\]-]+`)

// documentName returns a name that Bedrock takes, and that no other document has.
func (f *mediaFitter) documentName(given string) string {
	base := cmp.Or(strings.TrimSpace(notInDocumentName.ReplaceAllString(given, " ")), "document")
	first := shortened(base, maxName)
	name := first
	for f.names[name] > 0 {
		f.names[first]++
		number := fmt.Sprintf(" (%d)", f.names[first])
		name = shortened(first, maxName-len(number)) + number
	}
	f.names[name]++
	return name
}

// shortened cuts a name, which is ASCII, to a length.
func shortened(name string, length int) string {
	return strings.TrimSpace(name[:min(len(name), length)])
}
