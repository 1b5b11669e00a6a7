package histeino

import (
	"cmp"
	"strings"

	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// mediaOf returns a part as an attachment. media has what is known from the part's kind, such as a type to fall back on.
func mediaOf(part schema.MessagePartCommon, media canonical.Media) (canonical.Block, error) {
	media.Type = cmp.Or(part.MIMEType, media.Type)
	url := valueOf(part.URL)
	media.Data = valueOf(part.Base64Data)
	head, data, isBase64 := strings.Cut(cmp.Or(media.Data, url), ";base64,")
	mimeType, isDataURL := strings.CutPrefix(head, "data:")
	switch {
	case isBase64 && isDataURL:
		media.Type = cmp.Or(mimeType, media.Type)
		media.Data = data
	case media.Data == "" && url == "":
		return canonical.Block{}, invalid("an attachment needs Base64Data or a URL")
	case media.Data == "":
		media.URL = url
	}
	return canonical.Block{Kind: canonical.KindMedia, Media: &media}, nil
}

// canAttach reports whether the component takes a block as an attachment. Any other would fail this step and every later one.
func (w *messageWriter) canAttach(b canonical.Block) bool {
	if b.Kind != canonical.KindMedia || cmp.Or(b.Media.Data, b.Media.URL) == "" {
		return false
	}
	switch kindOf(b.Media) {
	case "image":
		return true
	case "audio", "video":
		return w.format != provider.Anthropic
	}
	return w.format == provider.Gemini
}

func kindOf(media *canonical.Media) string {
	kind, _, _ := strings.Cut(media.Type, "/")
	return kind
}

func commonOf(media *canonical.Media) schema.MessagePartCommon {
	if media.Data == "" {
		return schema.MessagePartCommon{MIMEType: media.Type, URL: &media.URL}
	}
	return schema.MessagePartCommon{MIMEType: media.Type, Base64Data: &media.Data}
}

func attachmentOf(media *canonical.Media) schema.MessageInputPart {
	common := commonOf(media)
	switch kindOf(media) {
	case "image":
		return schema.MessageInputPart{Type: schema.ChatMessagePartTypeImageURL, Image: &schema.MessageInputImage{MessagePartCommon: common}}
	case "audio":
		return schema.MessageInputPart{Type: schema.ChatMessagePartTypeAudioURL, Audio: &schema.MessageInputAudio{MessagePartCommon: common}}
	case "video":
		return schema.MessageInputPart{Type: schema.ChatMessagePartTypeVideoURL, Video: &schema.MessageInputVideo{MessagePartCommon: common}}
	}
	return schema.MessageInputPart{Type: schema.ChatMessagePartTypeFileURL, File: &schema.MessageInputFile{MessagePartCommon: common, Name: media.Name}}
}
