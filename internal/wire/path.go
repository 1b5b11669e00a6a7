package wire

import (
	"strconv"

	"github.com/histstore/histstore/internal/jsonx"
)

// A Path leads to a member of a request, in camelCase or snake_case. An empty one leads to none.
type Path []string

// Get returns the member, or nil.
func (p Path) Get(body *jsonx.Value) *jsonx.Value {
	if len(p) == 0 {
		return nil
	}
	for _, name := range p {
		body = body.Field(name)
	}
	return body
}

// Number returns the member, and whether it is a number.
func (p Path) Number(body *jsonx.Value) (float64, bool) {
	n, err := strconv.ParseFloat(p.Get(body).JSON(), 64)
	return n, err == nil
}

// Set sets the member. It keeps the spelling of the names that are there.
func (p Path) Set(body, value *jsonx.Value) {
	last := len(p) - 1
	for _, name := range p[:last] {
		body = body.Child(name)
	}
	if old := body.Field(p[last]); old != nil {
		old.Replace(value)
	} else {
		body.Set(p[last], value)
	}
}

// Remove removes the member, and the objects that this leaves empty.
func (p Path) Remove(body *jsonx.Value) {
	if len(p) == 0 {
		return
	}
	member := body.Field(p[0])
	if member == nil {
		return
	}
	if len(p) > 1 {
		if member.Empty() {
			return // it arrived empty
		}
		p[1:].Remove(member)
		if !member.Empty() {
			return
		}
	}
	body.Delete(member.Name)
}
