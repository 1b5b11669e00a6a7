// Package media identifies attachments by their bytes, measures them, and scales or converts
// images to fit. It reads them however clients spell them in JSON.
package media

import (
	"strings"

	"github.com/histstore/histstore/canonical"
)

// The MIME types that are looked into.
const (
	PDF  = "application/pdf"
	PNG  = "image/png"
	JPEG = "image/jpeg"
	GIF  = "image/gif"
	WebP = "image/webp"
	BMP  = "image/bmp"
	TIFF = "image/tiff"
)

// fileTypes is our own table, as package mime reads the machine's and an export
// must be the same everywhere. The first extension of a type is its usual one.
var fileTypes = []struct{ extension, mime string }{
	{"png", PNG}, {"jpeg", JPEG}, {"jpg", JPEG}, {"gif", GIF}, {"webp", WebP},
	{"pdf", PDF}, {"txt", "text/plain"}, {"md", "text/markdown"}, {"csv", "text/csv"}, {"html", "text/html"},
	{"doc", "application/msword"}, {"docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
	{"xls", "application/vnd.ms-excel"}, {"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
	{"mp3", "audio/mpeg"}, {"mp3", "audio/mp3"}, {"wav", "audio/wav"}, {"wav", "audio/x-wav"},
	{"flac", "audio/flac"}, {"ogg", "audio/ogg"}, {"aac", "audio/aac"},
	{"mp4", "video/mp4"}, {"mov", "video/quicktime"}, {"webm", "video/webm"}, {"mkv", "video/x-matroska"},
}

// TypeOfExtension returns the MIME type of a file extension, or fallback if it is unknown.
func TypeOfExtension(extension, fallback string) string {
	for _, t := range fileTypes {
		if strings.EqualFold(t.extension, extension) {
			return t.mime
		}
	}
	return fallback
}

// Extension returns the usual file extension of m's type, or "".
func Extension(m *canonical.Media) string { return extensionOf(m.Type) }

func extensionOf(mimeType string) string {
	for _, t := range fileTypes {
		if t.mime == mimeType {
			return t.extension
		}
	}
	return ""
}

// Class returns the first half of m's type, such as "image".
func Class(m *canonical.Media) string {
	class, _, _ := strings.Cut(m.Type, "/")
	return class
}

// OnlyClassKnown reports whether m's type is "image/*" or the like.
func OnlyClassKnown(m *canonical.Media) bool { return strings.HasSuffix(m.Type, "/*") }

// IsImage reports whether m is of the types that every provider with vision takes.
// An image at a URL may be of any type.
func IsImage(m *canonical.Media) bool {
	if m.Type == "image/*" {
		return m.URL != ""
	}
	return Class(m) == "image" && Extension(m) != ""
}

// IsPDF reports whether m is a PDF document.
func IsPDF(m *canonical.Media) bool { return m.Type == PDF }

// IsSpeech reports whether m holds audio in one of the two types that chat APIs take.
func IsSpeech(m *canonical.Media) bool {
	return HasData(m) && (Extension(m) == "mp3" || Extension(m) == "wav")
}

// IsDocument reports whether m is a text or an office document of a known type.
func IsDocument(m *canonical.Media) bool {
	return Extension(m) != "" && (Class(m) == "application" || Class(m) == "text")
}
