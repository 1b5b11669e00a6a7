package wire

import (
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// Templates holds the parsed templates of an export, and of the one before it. An agent exports
// much the same history after every step, and parsing can be a third of the work.
type Templates struct{ current, previous map[string]parsed }

type parsed struct {
	text     string // a copy, as the turns' memory is reused
	template *jsonx.Template
}

func (t *Templates) get(text string) *jsonx.Template {
	if p, ok := t.current[text]; ok {
		return p.template
	}
	p, ok := t.previous[text]
	if !ok {
		p.text = strings.Clone(text)
		p.template, _ = jsonx.ParseTemplate(jsonx.ToValidJSON(p.text)) // without one, the usual form is written
	}
	if t.current == nil {
		t.current = make(map[string]parsed, len(t.previous))
	}
	t.current[p.text] = p
	return p.template
}

// Next returns the templates for the export that follows this one.
func (t *Templates) Next() Templates { return Templates{previous: t.current} }
