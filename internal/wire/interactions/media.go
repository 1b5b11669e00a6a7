package interactions

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
)

// mediaForms are the ways to send one type of block.
type mediaForms struct {
	inline, atURI *jsonx.Template
	untypedURI    *jsonx.Template // the provider finds the MIME type out
}

func formsOf(kind string) mediaForms {
	start := `{"type":"` + kind + `",`
	return mediaForms{
		inline:     wire.Form(start + `"mime_type":$mime,"data":$data}`),
		atURI:      wire.Form(start + `"mime_type":$mime,"uri":$url}`),
		untypedURI: wire.Form(start + `"uri":$url}`),
	}
}

var mediaBlocks = map[string]mediaForms{
	"image": formsOf("image"), "audio": formsOf("audio"), "video": formsOf("video"), "document": formsOf("document"),
}

var mediaRules = wire.MediaRules{Vendor: models.Gemini, Limit: limitMedia, URLSafe: true}

// imageTypes are those that Google's types list, but for GIF, which its models are reported to refuse.
var imageTypes = []string{media.PNG, media.JPEG, media.WebP, "image/heic", "image/heif", media.BMP, media.TIFF}

func limitMedia(limits *models.Media, _ *models.Traits) { limits.ImageTypes = imageTypes }

// blockType returns the type of block that carries m, or "" if there is none.
func blockType(m *canonical.Media) string {
	switch class := media.Class(m); {
	case media.IsImage(m) || slices.Contains(imageTypes, m.Type):
		return "image"
	case class == "audio" || class == "video":
		return class
	case class == "application" && media.IsDocument(m): // a text file is sent as text
		return "document"
	}
	return ""
}

func mediaForm(m *canonical.Media, _ *models.Traits) *jsonx.Template {
	forms := mediaBlocks[blockType(m)]
	switch {
	case !media.HasData(m) && media.OnlyClassKnown(m):
		return forms.untypedURI
	case !media.HasData(m):
		return forms.atURI
	case media.OnlyClassKnown(m):
		return nil
	}
	return forms.inline
}

func readMedia(v *jsonx.Value, kind string) canonical.Block {
	usualType := kind + "/*"
	if kind == "document" {
		usualType = media.PDF
	}
	b := wire.MediaBlock(cmp.Or(v.Get("mime_type").Str(), usualType), "", v.Get("name").Str())
	if data := v.Get("data"); !data.Empty() {
		b.Media.Data = data.Cut(wire.HoleData).Str()
	} else {
		b.Media.URL = v.Get("uri").Cut(wire.HoleURL).Str()
	}
	b.Wire.Form = v.Template()
	return b
}
