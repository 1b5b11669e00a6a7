package record

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// A Spelling is how an attachment's bytes were written when it arrived. The zero
// value is standard base64, on one line, in the field Data.
type Spelling struct {
	InURL    bool   // it was in the field URL
	Prefix   string // of a data URL, up to its comma
	URLSafe  bool
	Unpadded bool
	Width    int    // of each line but the last; zero if there is one
	LineEnd  string // between lines
	Suffix   string // white space at the end
}

func (s Spelling) encoding() *base64.Encoding {
	encoding := base64.StdEncoding
	if s.URLSafe {
		encoding = base64.URLEncoding
	}
	if s.Unpadded {
		return encoding.WithPadding(base64.NoPadding)
	}
	return encoding
}

// Text returns bytes in this spelling.
func (s Spelling) Text(data []byte) string {
	encoded := s.encoding().AppendEncode([]byte(s.Prefix), data)
	if s.Width == 0 {
		return jsonx.View(append(encoded, s.Suffix...))
	}
	text := []byte(s.Prefix)
	for line := range slices.Chunk(encoded[len(s.Prefix):], s.Width) {
		if len(text) > len(s.Prefix) {
			text = append(text, s.LineEnd...)
		}
		text = append(text, line...)
	}
	return jsonx.View(append(text, s.Suffix...))
}

// Restore gives m the text of its attachment again, in the place of the hash.
func (s Spelling) Restore(m *canonical.Media, text string) {
	if s.InURL {
		m.URL = text
	} else {
		m.Data = text
	}
	m.Hash = ""
	m.Size = 0
	m.Lost = false
}

// inlineText returns the field of m that may hold an attachment's bytes, and whether that is its URL.
func inlineText(m *canonical.Media) (text string, inURL bool) {
	if m.Data == "" && strings.HasPrefix(m.URL, "data:") {
		return m.URL, true
	}
	return m.Data, false
}

// maxAffix keeps what is no attachment from passing for the prefix or the suffix of one.
const maxAffix = 256

// parseText returns the bytes that a text stands for. It reports false unless the spelling
// gives just that text again, as it does for all that a base64 encoder has written.
func parseText(text string) (data []byte, s Spelling, ok bool) {
	const marker = ";base64,"
	if end := strings.Index(text[:min(len(text), maxAffix)], marker); end > 0 && strings.HasPrefix(text, "data:") {
		s.Prefix = strings.Clone(text[:end+len(marker)])
	}
	encoded := strings.TrimRight(text[len(s.Prefix):], " \t\r\n")
	s.Suffix = strings.Clone(text[len(s.Prefix)+len(encoded):])
	if end := strings.IndexByte(encoded, '\n'); end > 0 {
		s.Width = len(strings.TrimSuffix(encoded[:end], "\r"))
		s.LineEnd = strings.Clone(encoded[s.Width : end+1])
	}
	s.URLSafe = strings.Contains(encoded, "-") || strings.Contains(encoded, "_")
	digits := len(encoded) - strings.Count(encoded, "\n")*len(s.LineEnd)
	s.Unpadded = digits%4 != 0

	data, err := s.encoding().AppendDecode(nil, jsonx.Bytes(encoded))
	ok = err == nil && len(data) > 0 && len(s.Suffix) <= maxAffix && s.Text(data) == text
	return data, s, ok
}
