package provider

import "github.com/histstore/histstore/internal/jsonx"

// A path leads to a member of a request, in camelCase or snake_case.
type path []string

func (p path) get(body *jsonx.Value) *jsonx.Value {
	if len(p) == 0 {
		return nil
	}
	for _, name := range p {
		body = body.Field(name)
	}
	return body
}

// set keeps the spelling of the members that are there.
func (p path) set(body, value *jsonx.Value) {
	for _, name := range p[:len(p)-1] {
		body = body.Child(name)
	}
	if old := body.Field(p[len(p)-1]); old != nil {
		old.Replace(value)
	} else {
		body.Set(p[len(p)-1], value)
	}
}

// remove also removes the objects that it leaves empty.
func (p path) remove(body *jsonx.Value) {
	if len(p) == 0 {
		return
	}
	member := body.Field(p[0])
	if len(p) > 1 && !member.Empty() {
		if p[1:].remove(member); !member.Empty() {
			return
		}
	} else if len(p) > 1 || member == nil {
		return
	}
	body.Delete(member.Name)
}

func templateRoot(text string) (*jsonx.Value, error) {
	t, err := jsonx.ParseTemplate(text)
	if err != nil {
		return nil, err
	}
	return jsonx.Parse(t.Fill(nil, func(dst []byte, _ jsonx.Hole) []byte { return dst }))
}
