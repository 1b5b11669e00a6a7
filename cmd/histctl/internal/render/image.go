package render

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/media"
)

// rasterTypes are known by their first bytes, as a declared type is often vague
// or wrong. SVG is not among them: it is a document, with links and scripts.
var rasterTypes = []struct {
	mime   string
	offset int
	magic  string
}{
	{"image/png", 0, "\x89PNG\r\n\x1a\n"},
	{"image/jpeg", 0, "\xff\xd8\xff"},
	{"image/gif", 0, "GIF8"},
	{"image/webp", 8, "WEBPVP"},
	{"image/avif", 4, "ftypavif"},
}

// Image returns the data URL of a media block, or "" if it holds no raster image.
func (p *part) Image() template.URL {
	switch {
	case p.Media == nil:
		return ""
	case p.Media.Data == "":
		return imageFromURL(p.Media.URL)
	}
	return imageFromBase64(p.Media.Data)
}

// Link returns the address of a media block, or "" if it is unsafe to follow.
func (p *part) Link() string {
	if p.Kind != canonical.KindMedia || p.Media == nil || !safeLink(p.Media.URL) {
		return ""
	}
	return p.Media.URL
}

func imageFromURL(address string) template.URL {
	mimeType, data, _ := media.SplitDataURL(address)
	if !strings.HasPrefix(mimeType, "image/") {
		return ""
	}
	return imageFromBase64(data)
}

func imageFromBase64(encoded string) template.URL {
	data, err := media.DecodeBase64(encoded)
	if err != nil {
		return ""
	}
	for _, t := range rasterTypes {
		if len(data) > t.offset && bytes.HasPrefix(data[t.offset:], []byte(t.magic)) {
			return template.URL("data:" + t.mime + ";base64," + base64.StdEncoding.EncodeToString(data)) //nolint:gosec // encoded afresh
		}
	}
	return ""
}
