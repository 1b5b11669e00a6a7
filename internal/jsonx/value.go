// Package jsonx reads and writes JSON without losing anything: key order,
// number spelling, lone surrogates and invalid UTF-8 all survive.
package jsonx

import (
	"slices"
	"strconv"
)

// Kind is the type of a JSON value.
type Kind byte

// The kinds. Absent is that of a nil *Value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
	hole     // in a template
	verbatim // JSON that is not looked into
)

func (k Kind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a string", "a list", "an object", "a hole", "JSON"}[k]
}

// Value is a node of a parsed document. Methods that read are safe on nil,
// which stands for a member that is not there, so lookups can be chained.
type Value struct {
	Name  string // as a member of an object
	kind  Kind
	raw   string // a scalar as it was spelled
	items []*Value
}

// Text returns a string value.
func Text(s string) *Value { return &Value{kind: String, raw: Quote(s)} }

// Int returns a number value.
func Int(n int) *Value { return &Value{kind: Number, raw: strconv.Itoa(n)} }

// Raw returns a value that is written as the given JSON, and not looked into.
func Raw(json string) *Value { return &Value{kind: verbatim, raw: json} }

// List returns an array value.
func List(items ...*Value) *Value { return &Value{kind: Array, items: items} }

// Kind returns the type of v.
func (v *Value) Kind() Kind {
	if v == nil {
		return Absent
	}
	return v.kind
}

// Get follows a path of member names. Of members with one name the last
// counts, as in most parsers.
func (v *Value) Get(path ...string) *Value {
	for _, name := range path {
		i := v.index(name)
		if i < 0 {
			return nil
		}
		v = v.items[i]
	}
	return v
}

func (v *Value) index(name string) int {
	members := v.Members()
	for i := len(members) - 1; i >= 0; i-- {
		if members[i].Name == name {
			return i
		}
	}
	return -1
}

// Any returns the first of the named members that is there.
func (v *Value) Any(names ...string) *Value {
	for _, name := range names {
		if member := v.Get(name); member != nil {
			return member
		}
	}
	return nil
}

// Field returns a member under its camelCase name or the snake_case form of it.
func (v *Value) Field(camel string) *Value {
	if member := v.Get(camel); member != nil || len(v.Members()) == 0 {
		return member
	}
	snake := make([]byte, 0, 32)
	for _, c := range []byte(camel) {
		if 'A' <= c && c <= 'Z' {
			snake = append(snake, '_')
			c += 'a' - 'A'
		}
		snake = append(snake, c)
	}
	return v.Get(string(snake))
}

// Items returns the elements of an array, and nil for any other value.
func (v *Value) Items() []*Value {
	if v.Kind() != Array {
		return nil
	}
	return v.items
}

// First returns the first element of an array, or nil.
func (v *Value) First() *Value {
	if items := v.Items(); len(items) > 0 {
		return items[0]
	}
	return nil
}

// Members returns the members of an object, and nil for any other value.
func (v *Value) Members() []*Value {
	if v.Kind() != Object {
		return nil
	}
	return v.items
}

// Str returns the text of a string or the spelling of a number, else "".
func (v *Value) Str() string {
	switch v.Kind() {
	case String:
		return Unescape(v.raw[1 : len(v.raw)-1])
	case Number:
		return v.raw
	default:
		return ""
	}
}

// Literal returns a string's text, "" for nothing, and the JSON of any other value.
func (v *Value) Literal() string {
	if v.Missing() || v.Kind() == String {
		return v.Str()
	}
	return v.JSON()
}

// Int returns a number's integer part, else zero.
func (v *Value) Int() int {
	if v.Kind() != Number {
		return 0
	}
	f, _ := strconv.ParseFloat(v.raw, 64)
	return int(max(min(f, 1<<53), -1<<53))
}

// True reports whether v is true.
func (v *Value) True() bool { return v.Kind() == Bool && v.raw == "true" }

// Missing reports whether v is absent or null.
func (v *Value) Missing() bool { return v.Kind() <= Null }

// Empty reports whether v is absent, null, false, "", [] or {}.
func (v *Value) Empty() bool {
	switch v.Kind() {
	case Array, Object:
		return len(v.items) == 0
	default:
		return v.Missing() || v.raw == `""` || v.raw == "false"
	}
}

// Set gives an object a member, in place of any of that name. It keeps a
// shallow copy of value, and does nothing if v is no object.
func (v *Value) Set(name string, value *Value) {
	if v.Kind() != Object {
		return
	}
	member := *value
	member.Name = name
	if i := v.index(name); i >= 0 {
		v.items[i] = &member
	} else {
		v.items = append(slices.Clip(v.items), &member)
	}
}

// Child returns the object that is v's member of that name, in either
// spelling of [Value.Field], adding an empty one if there is none.
func (v *Value) Child(name string) *Value {
	if member := v.Field(name); member.Kind() == Object {
		return member
	}
	v.Set(name, &Value{kind: Object})
	return v.Get(name)
}

// Delete removes the named members from an object.
func (v *Value) Delete(names ...string) {
	v.DeleteFunc(func(m *Value) bool { return slices.Contains(names, m.Name) })
}

// DeleteFunc calls del once for each member of an object, and removes those for which it returns true.
func (v *Value) DeleteFunc(del func(member *Value) bool) {
	if v.Kind() == Object {
		v.items = slices.DeleteFunc(v.items, del)
	}
}

// Replace makes v the given value, keeping its place and name.
func (v *Value) Replace(value *Value) {
	name := v.Name
	*v = *value
	v.Name = name
}

// Clone returns a deep copy of v, which must not be nil.
func (v *Value) Clone() *Value {
	copied := *v
	copied.items = make([]*Value, len(v.items))
	for i, item := range v.items {
		copied.items[i] = item.Clone()
	}
	return &copied
}
