package migrations

import (
	"cmp"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// aiSDKFile reads a part that holds a file or names one. A file that only the app or
// a provider can open becomes a text that says so.
func (in *input) aiSDKFile(line int, part *jsonx.Value) canonical.Block {
	name := part.Any("filename", "name").Str()
	mimeType := aiSDKMediaType(part)
	source := part.Any("image", "data", "url", "fileId", "providerReference")
	data, url := aiSDKFileContent(source)
	if data != "" || aiSDKPortable(url) {
		return mediaBlock(mimeType, data, url, name)
	}
	return in.attached(line, "", cmp.Or(name, url, source.Literal(), mimeType), mimeType)
}

func aiSDKMediaType(part *jsonx.Value) string {
	mimeType := part.Any("mediaType", "mimeType", "contentType", "mime").Str()
	if mimeType == "" && strings.HasPrefix(part.Get("type").Str(), "image") {
		return "image/*"
	}
	if mimeType != "" && !strings.Contains(mimeType, "/") { // version 7 takes "image" for any image
		return mimeType + "/*"
	}
	return mimeType
}

// aiSDKFileContent returns a file's base64 or its URL, or neither.
func aiSDKFileContent(source *jsonx.Value) (data, url string) {
	switch source.Get("type").Str() { // version 7 tags the content
	case "data", "url":
		source = source.Any("data", "url")
	case "text":
		return base64.StdEncoding.EncodeToString([]byte(source.Get("text").Str())), ""
	}
	if source.Kind() != jsonx.String {
		return base64.StdEncoding.EncodeToString(aiSDKBytes(source)), ""
	}
	if source.Name == "url" || source.Name == "fileId" || strings.Contains(source.Str(), ":") {
		return "", source.Str()
	}
	return source.Str(), ""
}

// aiSDKBytes reads what JSON.stringify makes of a Buffer or a Uint8Array. It returns nil for any other value.
func aiSDKBytes(v *jsonx.Value) []byte {
	numbers := v.Members()
	if v.Get("type").Str() == "Buffer" {
		numbers = v.Get("data").Items()
	}
	var data []byte
	for _, number := range numbers {
		n, err := strconv.ParseUint(number.JSON(), 10, 8)
		if err != nil {
			return nil
		}
		data = append(data, byte(n))
	}
	return data
}

// aiSDKPortable reports whether a URL means something outside the browser or the machine that stored it.
func aiSDKPortable(url string) bool {
	scheme, _, found := strings.Cut(url, ":")
	return found && scheme != "blob" && scheme != "file"
}
