package toolset

import (
	"regexp"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/schema"
)

// RestoreStart is [Set.Restore] for a call whose arguments are still to come. It restores
// the name, and returns the filter that restores them, or nil if they need none.
func (s *Set) RestoreStart(call *canonical.Block) (_ events.Filter, known bool) {
	t := s.restoreName(call)
	switch {
	case t == nil:
		return nil, false
	case s.wrapsFreeText(t, call):
		return new(unwrapper).next, true
	case !t.FreeText && len(s.Fit(t).Renamed) > 0:
		return renameWhenWhole(s.Fit(t).Renamed.Inverse()), true
	default:
		return nil, true
	}
}

// renameWhenWhole holds arguments back until they close, as a key is renamed only if no later one has its new name.
func renameWhenWhole(renames schema.Renames) events.Filter {
	var arguments strings.Builder
	return func(piece string, last bool) string {
		arguments.WriteString(piece)
		if !last {
			return ""
		}
		return renames.Apply(arguments.String())
	}
}

// An unwrapper takes free text out of the arguments that [WrapFreeText] would make of it, piece by piece.
type unwrapper struct {
	held         string // the start of the wrapping, or of an escape
	inText, done bool
}

var wrappingStart = regexp.MustCompile(`^\s*\{\s*"` + freeTextProperty + `"\s*:\s*"`)

// maxWrappingStart is how much is searched for wrappingStart. Arguments that begin otherwise give no pieces.
const maxWrappingStart = 128

func (u *unwrapper) next(piece string, _ bool) string {
	if u.done {
		return ""
	}
	text := u.held + piece
	if !u.inText {
		start := wrappingStart.FindString(text)
		if start == "" {
			u.held = text
			u.done = len(text) > maxWrappingStart
			return ""
		}
		u.inText = true
		text = text[len(start):]
	}
	end := wholeEscapes(text)
	u.held = text[end:]
	u.done = strings.HasPrefix(u.held, `"`)
	return jsonx.Unescape(text[:end])
}

// wholeEscapes returns how much of the inside of a string precedes its closing quote, or an unfinished escape.
func wholeEscapes(text string) int {
	end := 0
	for end < len(text) && text[end] != '"' {
		size := 1
		if strings.HasPrefix(text[end:], `\u`) {
			size = len(`\u0000`)
		} else if text[end] == '\\' {
			size = len(`\n`)
		}
		if end+size > len(text) {
			break
		}
		end += size
	}
	return end
}
