package provider

import (
	"cmp"
	"net/url"
	gopath "path"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
)

const pdf = "application/pdf"

// fileTypes is our own table, as package mime reads the machine's and an export
// must be the same everywhere. The first extension of a type is its usual one.
var fileTypes = [][2]string{
	{"png", "image/png"}, {"jpeg", "image/jpeg"}, {"jpg", "image/jpeg"}, {"gif", "image/gif"}, {"webp", "image/webp"},
	{"pdf", pdf}, {"txt", "text/plain"}, {"md", "text/markdown"}, {"csv", "text/csv"}, {"html", "text/html"},
	{"doc", "application/msword"}, {"docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
	{"xls", "application/vnd.ms-excel"}, {"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
	{"mp3", "audio/mpeg"}, {"mp3", "audio/mp3"}, {"wav", "audio/wav"}, {"wav", "audio/x-wav"},
	{"flac", "audio/flac"}, {"ogg", "audio/ogg"}, {"aac", "audio/aac"},
	{"mp4", "video/mp4"}, {"mov", "video/quicktime"}, {"webm", "video/webm"}, {"mkv", "video/x-matroska"},
}

// magic is how files of a type begin, in base64.
var magic = [][2]string{
	{"iVBORw0KGg", "image/png"}, {"/9j/", "image/jpeg"}, {"_9j_", "image/jpeg"}, {"R0lGOD", "image/gif"}, {"JVBERi0", pdf},
	{"SUQz", "audio/mpeg"},
}

func typeOfExtension(ext, fallback string) string {
	for _, t := range fileTypes {
		if strings.EqualFold(t[0], ext) {
			return t[1]
		}
	}
	return fallback
}

func extension(m *canonical.Media) string {
	for _, t := range fileTypes {
		if t[1] == m.Type {
			return t[0]
		}
	}
	return ""
}

func class(m *canonical.Media) string {
	class, _, _ := strings.Cut(m.Type, "/")
	return class
}

// isImage reports whether m is of the types that every provider with vision takes.
func isImage(m *canonical.Media) bool {
	return class(m) == "image" && (extension(m) != "" || m.Type == "image/*" && m.URL != "")
}

func isPDF(m *canonical.Media) bool { return m.Type == pdf }

func isSpeech(m *canonical.Media) bool {
	return m.Data != "" && (extension(m) == "mp3" || extension(m) == "wav")
}

func isDocument(m *canonical.Media) bool {
	return extension(m) != "" && slices.Contains([]string{"application", "text"}, class(m))
}

func mediaBlock(mime, data, name string) canonical.Block {
	return canonical.Block{Kind: canonical.KindMedia, Media: &canonical.Media{Type: mime, Data: data, Name: name}}
}

// mediaAt reads a data URL or any other.
func mediaAt(mime, address, name string) canonical.Block {
	if declared, data, ok := media.SplitDataURL(address); ok {
		return mediaBlock(declared, data, name)
	}
	b := mediaBlock(mime, "", name)
	b.Media.URL = address
	return b
}

// fileData reads a member that is a data URL or, from some clients, bare base64.
func fileData(v *jsonx.Value, name string) canonical.Block {
	if strings.HasPrefix(v.Str(), "data:") || strings.Contains(v.Str(), "://") {
		return mediaAt("", v.Cut("url").Str(), name)
	}
	return mediaBlock("", v.Cut("data").Str(), name)
}

func audio(v *jsonx.Value) canonical.Block {
	if v.Kind() == jsonx.String {
		return mediaBlock("audio/*", v.Cut("data").Str(), "")
	}
	return mediaBlock(typeOfExtension(v.Get("format").Str(), "audio/*"), v.Get("data").Cut("data").Str(), "")
}

// portable returns m as another provider needs it: with its true type, standard
// base64, and no URL that only its own provider can open.
func portable(m canonical.Media) *canonical.Media {
	m.Type, _, _ = strings.Cut(strings.ToLower(m.Type), ";")
	address, err := url.Parse(m.URL)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Host == "generativelanguage.googleapis.com" {
		address, m.Name, m.URL = &url.URL{}, cmp.Or(m.Name, fileName(m.URL)), ""
	}
	if extension(&m) == "" && (m.Type == "" || m.Type == "image/jpg" || strings.HasSuffix(m.Type, "/*")) {
		m.Type = typeOfExtension(strings.TrimPrefix(gopath.Ext(cmp.Or(address.Path, m.Name)), "."), m.Type)
	}
	if sniffed := sniff(m.Data); sniffed != "" && (m.Type == "" || strings.HasPrefix(sniffed, class(&m))) {
		m.Type = sniffed
	}
	m.Data = media.StandardBase64(m.Data)
	return &m
}

func fileName(address string) string {
	if strings.HasPrefix(address, "data:") {
		return ""
	}
	return address
}

func sniff(data string) string {
	for _, m := range magic {
		if strings.HasPrefix(data, m[0]) {
			return m[1]
		}
	}
	if len(data) >= 16 && strings.HasPrefix(data, "UklGR") { // RIFF names its content at byte 8
		return map[string]string{"RUJQ": "image/webp", "QVZF": "audio/wav"}[data[12:16]]
	}
	return ""
}
