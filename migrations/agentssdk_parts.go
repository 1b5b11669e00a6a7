package migrations

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// convertParts converts a message's content or a function's output, which is the named member of out.
func (r agentsSDKItem) convertParts(out *jsonx.Value, name string) error {
	content := out.Get(name)
	switch {
	case content.Missing(), content.Kind() == jsonx.String:
		return nil
	case content.Get("type").Str() == "text" && content.Get("text") != nil:
		out.Set(name, content.Get("text"))
		return nil
	}
	var parts []*jsonx.Value
	for _, part := range items(content) {
		converted, err := r.convertPart(part)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		parts = append(parts, converted...)
	}
	out.Set(name, jsonx.List(parts...))
	return nil
}

func (r agentsSDKItem) convertPart(part *jsonx.Value) ([]*jsonx.Value, error) {
	kind := part.Get("type").Str()
	out := with(nil, "type", part.Get("type"))
	switch kind {
	case "":
		return nil, fmt.Errorf("a part is %s with no type", part.Kind())
	case "input_text", "output_text", "text", "refusal":
		text := part.Any("text", "refusal")
		if text.Kind() != jsonx.String {
			return nil, fmt.Errorf("the text of a part: want a string, not %s", text.Kind())
		}
		out.Set(text.Name, text)
		if kind == "output_text" {
			out.Set("annotations", cmp.Or(part.Get("annotations"), part.Get("providerData", "annotations"), jsonx.List()))
		}
	case "input_image", "image":
		out = agentsSDKImage(part)
	case "input_file", "file":
		out = agentsSDKFile(part)
	case "audio":
		return agentsSDKAudio(part), nil
	default:
		return nil, r.unknownPart(r.line, kind, part)
	}
	if len(out.Members()) == 1 {
		return nil, fmt.Errorf("a part of the type %q has no data, URL or file id", kind)
	}
	with(out, "detail", part.Get("detail"))
	with(out, "prompt_cache_breakpoint", part.Field("promptCacheBreakpoint"))
	return []*jsonx.Value{out}, nil
}

func agentsSDKImage(part *jsonx.Value) *jsonx.Value {
	out := jsonx.Must(`{"type":"input_image"}`)
	url, id := agentsSDKSource(part, cmp.Or(part.Get("image"), part.Field("imageUrl")), "image/*")
	if url != "" {
		return with(out, "image_url", jsonx.Text(url))
	}
	return with(out, "file_id", id)
}

func agentsSDKFile(part *jsonx.Value) *jsonx.Value {
	out := jsonx.Must(`{"type":"input_file"}`)
	url, id := agentsSDKSource(part, cmp.Or(part.Get("file"), part.Field("fileData"), part.Field("fileUrl")), "")
	switch {
	case strings.HasPrefix(url, "http:"), strings.HasPrefix(url, "https:"):
		out.Set("file_url", jsonx.Text(url))
	case url != "":
		out.Set("file_data", jsonx.Text(url))
	case id != nil:
		out.Set("file_id", id)
	default:
		return out
	}
	return with(out, "filename", cmp.Or(part.Get("filename"), part.Get("file", "filename")))
}

// agentsSDKSource returns the URL of an image or a file, which holds its data if the part does, or else
// its file id. source is a string or an object. Early versions have its members on the part itself.
// Data with no type, not even usualType, comes back as bare base64.
func agentsSDKSource(part, source *jsonx.Value, usualType string) (url string, id *jsonx.Value) {
	holder := source
	if source.Kind() != jsonx.Object {
		holder = part
	}
	data := cmp.Or(holder.Any("url", "data"), source)
	text := cmp.Or(data.Str(), base64.StdEncoding.EncodeToString(javaScriptBytes(data)))
	mimeType := cmp.Or(holder.Get("mediaType").Str(), part.Get("mediaType").Str(), usualType)
	switch {
	case text == "":
		return "", cmp.Or(source.Get("id"), holder.Field("fileId"))
	case strings.Contains(text, ":"), mimeType == "":
		return text, nil
	}
	return "data:" + mimeType + ";base64," + text, nil
}

// agentsSDKAudio returns a recording, if the part holds it, and its transcript.
func agentsSDKAudio(part *jsonx.Value) []*jsonx.Value {
	var parts []*jsonx.Value
	if data := part.Get("audio"); data.Kind() == jsonx.String {
		audio := with(nil, "data", data)
		audio = with(audio, "format", cmp.Or(part.Get("format"), part.Get("providerData", "format")))
		parts = append(parts, typed("input_audio", "input_audio", audio))
	}
	if transcript := cmp.Or(part.Get("transcript"), part.Get("providerData", "transcript")); !transcript.Empty() {
		parts = append(parts, typed("text", "text", transcript))
	}
	return parts
}
