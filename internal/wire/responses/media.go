package responses

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
)

var mediaRules = wire.MediaRules{Vendor: models.GPT, Limit: limitMedia, References: []string{"file_id"}}

// The longest strings of an output, by OpenAI's OpenAPI file.
const (
	maxOutputText = 10 << 20
	maxImageData  = 20<<20 - len("data:image/jpeg;base64,")
)

func limitMedia(limits *models.Media, _ *models.Traits) {
	limits.MaxResultText = maxOutputText
	limits.MaxImageBytes = min(cmp.Or(limits.MaxImageBytes, maxImageData), maxImageData)
}

var (
	imageForm = wire.Form(`{"type":"input_image","image_url":$url,"detail":"auto"}`)
	fileData  = wire.Form(`{"type":"input_file","filename":$file,"file_data":$url}`)
	fileURL   = wire.Form(`{"type":"input_file","file_url":$url}`)
)

func mediaForm(m *canonical.Media, _ *models.Traits) *jsonx.Template {
	switch {
	case media.IsImage(m):
		return imageForm
	case media.IsPDF(m) && media.HasData(m):
		return fileData
	case media.IsPDF(m):
		return fileURL
	}
	return nil
}
