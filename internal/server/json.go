package server

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// asSpelled lets a client's JSON pass as it came, even with a cut surrogate pair. Only an export repairs that.
var asSpelled = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

func unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, asSpelled) }

func marshal(v any) ([]byte, error) { return json.Marshal(v, asSpelled, json.Deterministic(true)) }

// isGiven reports whether a member is there, and not null.
func isGiven(v jsontext.Value) bool { return len(v) > 0 && v.Kind() != 'n' }

var jsonKinds = map[reflect.Kind]string{
	reflect.String: "a string", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
}

// explainJSON says in the document's own terms why it could not be unmarshaled.
func explainJSON(err error) *apiError {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return invalid(placeOf(e.JSONPointer), "invalid JSON at byte %d: %v", e.ByteOffset, e.Err)
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok || e.GoType == nil:
		return invalid("", "%v", err)
	case errors.Is(e, json.ErrUnknownName):
		return invalid(placeOf(e.JSONPointer), "no such key")
	default:
		return invalid(placeOf(e.JSONPointer), "want %s", jsonKinds[e.GoType.Kind()])
	}
}

// placeOf spells a pointer as in tools[0].name.
func placeOf(p jsontext.Pointer) string {
	tokens := slices.Collect(p.Tokens())
	for i, token := range tokens {
		if strings.Trim(token, "0123456789") == "" {
			tokens[i] = "[" + token + "]"
		} else if i > 0 {
			tokens[i] = "." + token
		}
	}
	return strings.Join(tokens, "")
}
