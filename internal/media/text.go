package media

import (
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
)

// TextOf returns the content of a text file, and "" for any other. attachments may be nil if m has its data.
func TextOf(m *canonical.Media, attachments Store) string {
	if Class(m) != "text" && m.Type != "application/json" {
		return ""
	}
	data, err := DecodeBase64(attachments.Data(m))
	if err != nil || !utf8.Valid(data) {
		return ""
	}
	return string(data)
}
