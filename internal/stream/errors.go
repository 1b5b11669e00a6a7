package stream

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// ErrCut says that a stream ended before its last event.
var ErrCut = errors.New("the stream ended before its last event")

var errTooLarge = fmt.Errorf("the answer is %w: the limit is %d MiB", stored.ErrTooLarge, stored.MaxTurnSize>>20)

// Error is a provider's own error, from an error body or inside a stream.
type Error struct{ Type, Message string }

func (e *Error) Error() string {
	if e.Type == "" {
		return fmt.Sprintf("the provider reports an error: %q", e.Message)
	}
	kind := strconv.Quote(e.Type)
	return fmt.Sprintf("the provider reports an error (%s): %q", kind[1:len(kind)-1], e.Message)
}

// errorIn returns the provider's error that a body or an event holds, if any.
func errorIn(e event) error {
	v := e.data
	switch blocked := v.Field("promptFeedback").Field("blockReason").Str(); {
	case !v.Get("error").Empty():
		return describe(v.Get("error"), "")
	case blocked != "":
		return &Error{blocked, cmp.Or(v.Field("promptFeedback").Field("blockReasonMessage").Str(), "the prompt was blocked")}
	case v.Get("status").Str() == "failed" && v.Get("type") == nil:
		return describe(nil, "failed")
	case strings.HasSuffix(e.name, "Exception"):
		return describe(v, e.name)
	case e.name == "error" || v.Get("type").Str() == "error" || v.Get("object").Str() == "error":
		return describe(v, "")
	case e.name == "" && familyOf(e) == nil && (v.Any("message", "Message").Kind() == jsonx.String || !v.Get("detail").Empty()):
		return describe(v, "")
	}
	return nil
}

// describe reads an error object or string. kind is its type, if it names none.
func describe(v *jsonx.Value, kind string) *Error {
	for _, name := range []string{"type", "status", "__type", "code"} {
		if s := v.Get(name).Str(); s != "" && s != "error" {
			kind = s
			break
		}
	}
	message := cmp.Or(v.Any("message", "Message", "detail"), v)
	if message.Missing() {
		return &Error{kind, "the answer failed, and no reason was given"}
	}
	return &Error{kind, cmp.Or(message.Str(), message.JSON())}
}

const excerptSize = 200

// excerpt quotes the start of a text that could not be read.
func excerpt(text string) string {
	if text = strings.TrimSpace(text); len(text) > excerptSize {
		return strconv.Quote(text[:excerptSize]) + "..."
	}
	return strconv.Quote(text)
}
