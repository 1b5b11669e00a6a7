package migrations

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// wireMessage is a message with a role, and content under the given name.
func wireMessage(role, name string, content *jsonx.Value) *jsonx.Value {
	msg := with(nil, "role", jsonx.Text(role))
	return with(msg, name, content)
}

// typed is an object with a type and one more member, which is left out if value is nil.
func typed(kind, name string, value *jsonx.Value) *jsonx.Value {
	object := with(nil, "type", jsonx.Text(kind))
	return with(object, name, value)
}

func newObject() *jsonx.Value { return jsonx.Must("{}") }

// with sets a member, unless value is nil. A nil object is a new one.
func with(object *jsonx.Value, name string, value *jsonx.Value) *jsonx.Value {
	if object == nil {
		object = newObject()
	}
	if value != nil {
		object.Set(name, value)
	}
	return object
}

// hasAll reports whether v has a member of each name.
func hasAll(v *jsonx.Value, names ...string) bool {
	for _, name := range names {
		if v.Get(name) == nil {
			return false
		}
	}
	return true
}

// embeddedJSON parses JSON that was written as a string. Any other value comes back as it is.
func embeddedJSON(v *jsonx.Value) *jsonx.Value {
	if v.Kind() != jsonx.String {
		return v
	}
	inner, err := jsonx.ParseString(v.Str())
	if err != nil {
		return v
	}
	return inner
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

// keyword returns a role or a type in lower case, with no space around it.
func keyword(v *jsonx.Value) string { return strings.ToLower(strings.TrimSpace(v.Str())) }

// roleOf reads a role in any spelling that wire messages may have.
func roleOf(spelled string) (canonical.Role, error) {
	t, err := decodeOne(provider.OpenAIChat, wireMessage(spelled, "content", nil))
	return t.Role, err
}

// roleAmong reads a role that an app spells as it is stored. Unlike [roleOf], it takes no other spelling.
func roleAmong(spelled string, roles ...canonical.Role) (canonical.Role, error) {
	if role := canonical.Role(spelled); slices.Contains(roles, role) {
		return role, nil
	}
	return "", fmt.Errorf("unknown role %.40q", spelled)
}

// setMetadata adds to metadata, unless value is empty.
func setMetadata(metadata *map[string]string, name, value string) {
	if value == "" {
		return
	}
	if *metadata == nil {
		*metadata = map[string]string{}
	}
	(*metadata)[name] = value
}

// keepFields copies the named members of v to metadata, unless they are empty.
func keepFields(metadata *map[string]string, v *jsonx.Value, names ...string) {
	for _, name := range names {
		if member := v.Get(name); !member.Empty() {
			setMetadata(metadata, name, member.Literal())
		}
	}
}

// fieldLines joins the named members of v that are not empty, each on a line of its own.
func fieldLines(v *jsonx.Value, names ...string) string {
	var lines []string
	for _, name := range names {
		if member := v.Get(name); !member.Empty() {
			lines = append(lines, member.Literal())
		}
	}
	return strings.Join(lines, "\n")
}

// wholeNumber reads a member that decides which turns are sent. A bad one is an error, and not zero.
func wholeNumber(object *jsonx.Value, name string) (int, error) {
	text := object.Get(name).Literal()
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	isWhole := n >= 0 && n == math.Trunc(n) && !math.IsInf(n, 0)
	if err != nil || !isWhole {
		return 0, fmt.Errorf("%s: want a whole number, not %.40q", name, text)
	}
	return int(min(n, math.MaxInt32)), nil
}

// javaScriptBytes reads what JSON.stringify makes of a Buffer or a Uint8Array. It returns nil for any other value.
func javaScriptBytes(v *jsonx.Value) []byte {
	numbers := v.Members()
	if v.Get("type").Str() == "Buffer" {
		numbers = v.Get("data").Items()
	}
	var data []byte
	for _, number := range numbers {
		n, err := strconv.ParseUint(number.JSON(), 10, 8)
		if err != nil {
			return nil
		}
		data = append(data, byte(n))
	}
	return data
}
