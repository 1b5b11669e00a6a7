package anthropic

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
)

var mediaRules = wire.MediaRules{
	Vendor:     models.Claude,
	MaxTitle:   500, // Anthropic's OpenAPI file
	References: []string{"file_id"},
	Nested:     imagesInDocument,
}

const (
	dataSource = `"source":{"type":"base64","media_type":$mime,"data":$data}`
	urlSource  = `"source":{"type":"url","url":$url}`
)

// sourceForms are the ways to send one type of block.
type sourceForms struct{ inline, atURL *jsonx.Template }

func formsOf(kind, rest string) sourceForms {
	start := `{"type":"` + kind + `",`
	return sourceForms{inline: wire.Form(start + dataSource + rest), atURL: wire.Form(start + urlSource + rest)}
}

var (
	imageForms    = formsOf("image", `}`)
	documentForms = formsOf("document", `}`)
	titledForms   = formsOf("document", `,"title":$file}`)
)

func mediaForm(m *canonical.Media, _ *models.Traits) *jsonx.Template {
	var forms sourceForms
	switch {
	case media.IsImage(m):
		forms = imageForms
	case media.IsPDF(m) && m.Name != "":
		forms = titledForms
	case media.IsPDF(m):
		forms = documentForms
	}
	if media.HasData(m) {
		return forms.inline
	}
	return forms.atURL
}

func refusesOwnMedia(_ *wire.Export, _ *wire.Part, m *canonical.Media) bool {
	return media.HasData(m) && !media.IsImage(m) && !media.IsPDF(m)
}

// imagesInDocument returns the images of a document that is made of blocks.
func imagesInDocument(block *jsonx.Value) []*jsonx.Value {
	var images []*jsonx.Value
	for _, inner := range block.Get("source", "content").Items() {
		if inner.Get("type").Str() == "image" {
			images = append(images, inner)
		}
	}
	return images
}
