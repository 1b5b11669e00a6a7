package provider

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// adaptMedia picks the form of media, or puts a text in its place. Where it may
// sit is the business of arrange.
func (e *encoder) adaptMedia(p *part) bool {
	given := cmp.Or(p.block.Media, &canonical.Media{})
	e.size += len(given.Data) + len(given.URL)
	m := portable(*given)
	if p.form == "" || p.block.Media == nil || e.refusesOwn(given, m) {
		p.form, p.own = "", false
		if m.Data != "" || m.URL != "" {
			p.form = e.mediaForm(m, e.model)
		}
		if p.form == "" {
			return e.mediaAsText(p, m)
		}
		p.edit().Media = m
	}
	if e.family == bedrockFamily && strings.Contains(p.form, "$file") {
		named := *p.block.Media
		named.Name = e.documentName(named.Name)
		p.edit().Media = &named
	}
	return true
}

// refusesOwn reports whether the target is known to refuse media that arrived in its format.
func (e *encoder) refusesOwn(given, m *canonical.Media) bool {
	switch {
	case given.Data == "":
		return false
	case e.family == anthropicFamily:
		return !isImage(given) && !isPDF(given)
	case e.family == bedrockFamily:
		return class(given) == "video" && vendor(e.model) == claude
	}
	return e.format == Ollama && m.Data != given.Data
}

func (e *encoder) mediaAsText(p *part, m *canonical.Media) bool {
	name := strings.Join(strings.Fields(m.Name+" "+m.Type+" "+m.URL), " ")
	text := p.block.Text
	if class(m) == "text" || m.Type == "application/json" {
		if data, err := base64.StdEncoding.DecodeString(m.Data); err == nil && utf8.Valid(data) {
			text += jsonx.Escape(string(data))
		}
	}
	if text != "" {
		e.notef(Media, p.turn, "a document (%s) is sent as text", name)
		return e.asText(p, jsonx.Escape("[Document: "+name+"]\n")+text)
	}
	e.notef(Media, p.turn, "media that %s cannot take (%s) is only named", e.format, name)
	return e.asText(p, jsonx.Escape("[An attachment could not be included: "+name+"]"))
}

var notInDocumentName = regexp.MustCompile(`[^a-zA-Z0-9()\[\]-]+`)

// documentName returns a name that Bedrock takes, and that no other document has.
func (e *encoder) documentName(name string) string {
	base := cmp.Or(strings.TrimSpace(notInDocumentName.ReplaceAllString(name, " ")), "document")
	if e.documents == nil {
		e.documents = map[string]bool{}
	}
	name = base
	for n := 2; e.documents[name]; n++ {
		name = fmt.Sprintf("%s (%d)", base, n)
	}
	e.documents[name] = true
	return name
}
