package provider

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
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
	if p.form == "" || p.block.Media == nil || e.refusesOwn(p.turn, given, m) {
		p.form, p.own = "", false
		if m.Data != "" || m.URL != "" {
			p.form = e.mediaForm(m, e.model)
		}
		if p.form == "" {
			return e.mediaAsText(p, m)
		}
		p.edit().Media = m
	}
	return true
}

// refusesOwn reports whether the target is known to refuse media that arrived in its format.
func (e *encoder) refusesOwn(t *canonical.Turn, given, m *canonical.Media) bool {
	switch {
	case e.format == Ollama: // a part of some other format, as its own images have no form
		return true
	case e.family == chatFamily && !e.sameModel(t) && (isImage(m) || isSpeech(m)) && m.Data+m.URL != "":
		return e.mediaForm(m, e.model) == ""
	case given.Data == "":
		return false
	case e.family == anthropicFamily:
		return !isImage(given) && !isPDF(given)
	}
	return e.family == bedrockFamily && class(given) == "video" && vendor(e.model) == claude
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
		e.notef(ChangeMedia, p.turn, "a document (%s) is sent as text", name)
		return e.asText(p, jsonx.Escape("[Document: "+name+"]\n")+text)
	}
	e.notef(ChangeMedia, p.turn, "media that %s cannot take (%s) is only named", e.format, name)
	return e.asText(p, jsonx.Escape("[An attachment could not be included: "+name+"]"))
}

// Bedrock's limits for one message.
const (
	maxImages    = 20
	maxDocuments = 5
)

var documentText = canonical.Text("See the attached document.")

func isDocumentPart(p part) bool { return strings.HasPrefix(p.form, `{"document":`) }

// fitBedrockMedia applies the rules that need the whole message. Documents are named
// here, in wire order, so that a later one never renames an earlier.
func (e *encoder) fitBedrockMedia(m *message) {
	images, documents := 0, 0
	var fit func(parts []part)
	fit = func(parts []part) {
		for i := range parts {
			p := &parts[i]
			if fit(e.outputs[p.first:p.end]); !p.is(canonical.KindMedia) {
				continue
			}
			count, most := &images, maxImages
			if isDocumentPart(*p) {
				count, most = &documents, maxDocuments
			}
			if *count++; *count > most {
				e.mediaAsText(p, p.block.Media)
			} else if isDocumentPart(*p) {
				named := *p.block.Media
				named.Name = e.documentName(named.Name)
				p.edit().Media = &named
			}
		}
	}
	if fit(m.parts); slices.ContainsFunc(m.parts, isDocumentPart) && !m.has(canonical.KindText) {
		m.parts = append(m.parts, part{block: &documentText, role: m.role, call: -1, form: e.textForm})
		e.note(ChangeMedia, m.parts[0].turn, "a document gets the text that it needs beside it")
	}
}

var notInDocumentName = regexp.MustCompile(`[^a-zA-Z0-9()\[\]-]+`)

// documentName returns a name that Bedrock takes, and that no other document has.
func (e *encoder) documentName(name string) string {
	base := cmp.Or(strings.TrimSpace(notInDocumentName.ReplaceAllString(name, " ")), "document")
	if e.documents == nil {
		e.documents = map[string]int{}
	}
	for name = base; e.documents[name] > 0; name = fmt.Sprintf("%s (%d)", base, e.documents[base]) {
		e.documents[base]++
	}
	e.documents[name]++
	return name
}
