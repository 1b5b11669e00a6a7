package migrations

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// filePart reads a part that holds a file or names one, in the shapes of the AI SDK. A file that only the app or
// a provider can open becomes a text that says so.
func (in *input) filePart(line int, part *jsonx.Value) canonical.Block {
	name := part.Any("filename", "name").Str()
	mimeType := filePartType(part)
	source := part.Any("image", "data", "url", "fileId", "providerReference")
	data, url := filePartContent(source)
	if data != "" || isPortableURL(url) {
		return mediaBlock(mimeType, data, url, name)
	}
	return in.attached(line, "", cmp.Or(name, url, source.Literal(), mimeType), mimeType)
}

func filePartType(part *jsonx.Value) string {
	mimeType := part.Any("mediaType", "mimeType", "contentType", "mime").Str()
	if mimeType == "" && strings.HasPrefix(part.Get("type").Str(), "image") {
		return "image/*"
	}
	if mimeType != "" && !strings.Contains(mimeType, "/") { // version 7 takes "image" for any image
		return mimeType + "/*"
	}
	return mimeType
}

// filePartContent returns a file's base64 or its URL, or neither.
func filePartContent(source *jsonx.Value) (data, url string) {
	switch source.Get("type").Str() { // version 7 tags the content
	case "data", "url":
		source = source.Any("data", "url")
	case "text":
		return base64.StdEncoding.EncodeToString([]byte(source.Get("text").Str())), ""
	}
	if source.Kind() != jsonx.String {
		return base64.StdEncoding.EncodeToString(javaScriptBytes(source)), ""
	}
	if source.Name == "url" || source.Name == "fileId" || strings.Contains(source.Str(), ":") {
		return "", source.Str()
	}
	return source.Str(), ""
}

// isPortableURL reports whether a URL means something outside the browser or the machine that stored it.
func isPortableURL(url string) bool {
	scheme, _, found := strings.Cut(url, ":")
	return found && scheme != "blob" && scheme != "file"
}
