package migrations

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// wireMessage is a message with a role, and content under the given name.
func wireMessage(role, name string, content *jsonx.Value) *jsonx.Value {
	return with(with(nil, "role", jsonx.Text(role)), name, content)
}

// with sets a member, unless value is nil. A nil object is a new one.
func with(object *jsonx.Value, name string, value *jsonx.Value) *jsonx.Value {
	if object == nil {
		object = jsonx.Must("{}")
	}
	if value != nil {
		object.Set(name, value)
	}
	return object
}

// arguments reads a call's arguments, given as an object or as text.
func arguments(v *jsonx.Value) string {
	if v.Missing() {
		return "{}"
	}
	return v.Literal()
}

// items returns the elements of a list, and any other value as the only one.
func items(v *jsonx.Value) []*jsonx.Value {
	if v.Missing() || v.Kind() == jsonx.Array {
		return v.Items()
	}
	return []*jsonx.Value{v}
}

// word returns a role or a type as it is compared.
func word(v *jsonx.Value) string { return strings.ToLower(strings.TrimSpace(v.Str())) }

// roleOf reads a role in any spelling that wire messages may have.
func roleOf(spelled string) (canonical.Role, error) {
	t, err := decodeOne(provider.OpenAIChat, wireMessage(spelled, "content", nil))
	return t.Role, err
}

// note adds to metadata, unless value is empty.
func note(metadata *map[string]string, name, value string) {
	if value == "" {
		return
	}
	if *metadata == nil {
		*metadata = map[string]string{}
	}
	(*metadata)[name] = value
}

// count reads a number that decides which turns are sent, so that a bad one must not pass for zero.
func count(object *jsonx.Value, name string) (int, error) {
	text := object.Get(name).Literal()
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || n < 0 || n != math.Trunc(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%s: want a whole number, not %.40q", name, text)
	}
	return int(min(n, math.MaxInt32)), nil
}
