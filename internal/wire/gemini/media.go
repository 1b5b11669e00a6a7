package gemini

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
)

var mediaRules = wire.MediaRules{Vendor: models.Gemini, URLSafe: true}

var (
	inlineData = wire.Form(`{"inlineData":{"mimeType":$mime,"data":$data},"thoughtSignature":$signature}`)
	fileData   = wire.Form(`{"fileData":{"mimeType":$mime,"fileUri":$url}}`)
)

func mediaForm(m *canonical.Media, model *models.Traits) *jsonx.Template {
	switch {
	case !takesMedia(m, model):
		return nil
	case media.HasData(m):
		return inlineData
	}
	return fileData
}

func takesMedia(m *canonical.Media, model *models.Traits) bool {
	switch media.Class(m) {
	case "audio", "video", "text":
		return !media.OnlyClassKnown(m)
	case "image":
		return media.IsImage(m) || model.Media.TakesImage(m.Type)
	default:
		return media.IsPDF(m)
	}
}
