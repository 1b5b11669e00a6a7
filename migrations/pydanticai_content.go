package migrations

import (
	"cmp"
	"path"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
)

// userContent reads a text, or a list of texts and files.
func (r *pydanticReader) userContent(content *jsonx.Value) ([]canonical.Block, error) {
	var blocks []canonical.Block
	for _, v := range items(content) {
		switch kind := v.Get("kind").Str(); {
		case v.Kind() != jsonx.Object || kind == "":
			blocks = appendText(blocks, v.Literal())
		case kind == "text-content":
			blocks = appendText(blocks, v.Get("content").Literal())
		case isPydanticFile(v):
			blocks = append(blocks, r.file(v))
		case kind == "cache-point":
		default:
			if err := r.unknownPart(r.line, kind, v); err != nil {
				return nil, err
			}
		}
	}
	return blocks, nil
}

// isPydanticFile asks for more than the kind, as a tool's own data may have a member of that name.
func isPydanticFile(v *jsonx.Value) bool {
	switch v.Get("kind").Str() {
	case "binary":
		return hasAll(v, "data", "media_type")
	case "image-url", "audio-url", "video-url", "document-url":
		return hasAll(v, "url")
	case "uploaded-file":
		return hasAll(v, "file_id")
	}
	return false
}

func (r *pydanticReader) file(v *jsonx.Value) canonical.Block {
	mimeType := v.Any("media_type", "_media_type").Str()
	kind := v.Get("kind").Str()
	if kind == "binary" {
		// Pydantic writes bytes in the alphabet for URLs, which providers refuse.
		return mediaBlock(mimeType, media.StandardBase64(v.Get("data").Str()), "", "")
	}
	address := v.Any("url", "file_id").Str()
	if kind == "uploaded-file" && !strings.Contains(address, "://") {
		return r.attached(r.line, "", address, mimeType)
	}
	return mediaBlock(cmp.Or(mimeType, pydanticTypeOfURL(kind, address)), "", address, "")
}

// pydanticTypeOfURL is for older versions, which did not save the type.
func pydanticTypeOfURL(kind, address string) string {
	switch class := strings.TrimSuffix(kind, "-url"); class {
	case "image", "audio", "video":
		return class + "/*"
	}
	address, _, _ = strings.Cut(address, "?")
	return media.TypeOfExtension(strings.TrimPrefix(path.Ext(address), "."), "")
}

// speech reads what was said in a realtime session. Other models get the transcript, if there is one.
func (r *pydanticReader) speech(part *jsonx.Value) []canonical.Block {
	blocks := appendText(nil, part.Get("transcript").Str())
	if audio := part.Get("audio"); len(blocks) == 0 && isPydanticFile(audio) {
		return []canonical.Block{r.file(audio)}
	}
	return blocks
}

func (r *pydanticReader) result(part *jsonx.Value) canonical.Block {
	outcome := keyword(part.Get("outcome"))
	failed := outcome != "" && outcome != "success"
	return resultBlock(part.Get("tool_call_id").Str(), part.Get("tool_name").Str(), r.output(part.Get("content")), failed)
}

// output reads what a tool returned: any JSON, a file, or a list with files among its items.
func (r *pydanticReader) output(content *jsonx.Value) []canonical.Block {
	var files []canonical.Block
	var data []*jsonx.Value
	for _, v := range items(content) {
		if isPydanticFile(v) {
			files = append(files, r.file(v))
		} else {
			data = append(data, v)
		}
	}
	switch {
	case len(files) == 0:
		return appendText(nil, content.Literal())
	case len(data) == 0:
		return files
	case len(data) == 1:
		return append(appendText(nil, data[0].Literal()), files...)
	}
	return append(appendText(nil, jsonx.List(data...).JSON()), files...)
}
