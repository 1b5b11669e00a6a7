package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/provider"
)

// A tool writes one conversation as a log of many lines. To add one, describe it
// in a file and name it in tools.
type tool struct {
	name string
	// owns reports whether a line can only be of this tool's log.
	owns func(line *jsonx.Value) bool
	open func(*input) logReader
}

var tools = []tool{
	{llxprt, isLLxprtLine, func(in *input) logReader { return &llxprtLog{input: in} }},
	{claudeCode, isClaudeLine, func(in *input) logReader { return &claudeLog{input: in} }},
	{codex, isCodexLine, func(in *input) logReader { return &codexLog{input: in} }},
	{pi, isPiLine, func(in *input) logReader { return &piLog{input: in} }},
	{geminiCLI, isGeminiLine, func(in *input) logReader { return &geminiLog{input: in} }},
}

func toolOf(line *jsonx.Value) *tool {
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.owns(line) }); i >= 0 {
		return &tools[i]
	}
	return nil
}

// wireFormat returns the format of a source's messages, or "" if it is to be detected.
func wireFormat(source string) provider.Format {
	switch source {
	case claudeCode:
		return provider.Anthropic
	case codex:
		return provider.OpenAIResponses
	case geminiCLI:
		return provider.Gemini
	case llxprt, langChain, pi, table:
		return ""
	}
	return provider.Format(source)
}

// A log may begin with lines that say nothing of its format. This many, and of
// this size in all, are held back until one does.
const (
	maxHeld     = 100
	maxHeldSize = 16 << 20
)

// reading hands the values of a file to its source, once one of them shows which that is.
type reading struct {
	*input
	source source
	groups grouping

	notUTF8  bool // and that was said
	held     []heldValue
	heldSize int
	early    error // why the first held value was not understood
}

var errNotUTF8 = errors.New("some bytes are not UTF-8; they are stored as they are, and exported as U+FFFD. If the file has another encoding, convert it first")

type heldValue struct {
	textfile.Value
	err error
}

func (r *reading) next(v textfile.Value, err error) error {
	if err == nil && !r.notUTF8 && !utf8.ValidString(v.Text) {
		r.notUTF8 = true
		r.warn(v.Line, errNotUTF8)
	}
	_, local := errors.AsType[*textfile.Error](err)
	switch {
	case err != nil && !local:
		return err
	case err == nil && holdsLines(v):
		return r.spread(v)
	case r.source == nil && err != nil:
		return r.hold(heldValue{v, err}, err)
	case r.source == nil:
		return r.detect(v)
	}
	return r.give(heldValue{v, err})
}

func (r *reading) give(v heldValue) error {
	switch {
	case errors.Is(v.err, textfile.ErrTorn):
		r.skip("torn last line")
		r.warn(v.Line, at(v.Line, fmt.Errorf("%w, and is skipped", textfile.ErrTorn)))
		return nil
	case v.err != nil:
		return r.source.damaged(v.Value, v.err)
	}
	return r.source.add(v.Value)
}

func (r *reading) hold(v heldValue, cause error) error {
	if r.early == nil {
		r.early = at(v.Line, cause)
	}
	r.held, r.heldSize = append(r.held, v), r.heldSize+len(v.Text)
	hopeless := errors.Is(cause, textfile.ErrNotJSON) || errors.Is(cause, stored.ErrTooLarge)
	if hopeless || len(r.held) > maxHeld || r.heldSize > maxHeldSize {
		return r.early
	}
	return nil
}

func (r *reading) detect(v textfile.Value) error {
	docs := documents{r.input}
	first, decodeErr := docs.wire(v)
	if decodeErr == nil {
		if err := r.begin(docs); err != nil {
			return err
		}
		r.yield(first)
		return nil
	}
	parsed, err := v.Parse()
	if err != nil {
		return r.hold(heldValue{v, err}, err)
	}
	var chosen source
	switch t := toolOf(parsed); {
	case t != nil && cmp.Or(r.from, t.name) != t.name:
		return at(v.Line, fmt.Errorf("this is not %s: it is a log of %s", r.from, t.name))
	case t != nil:
		chosen = log{r.input, t.open(r.input)}
	case isRow(parsed):
		chosen = rows{r.input, &r.groups}
	case messagesOf(parsed) != nil || parsed.Get("histstore") != nil:
		chosen = docs
	default:
		return r.hold(heldValue{Value: v}, decodeErr)
	}
	r.held = append(r.held, heldValue{Value: v})
	return r.begin(chosen)
}

func (r *reading) begin(s source) error {
	held := r.held
	r.source, r.held = s, nil
	for _, v := range held {
		if err := r.give(v); err != nil {
			return err
		}
	}
	return nil
}

// holdsLines reports whether v is a list of conversations, of rows or of a log's
// lines, and not the messages of one conversation.
func holdsLines(v textfile.Value) bool {
	if v.Text[0] != '[' {
		return false
	}
	first, mayGroup := true, mentionsGroup(v.Text)
	for element, err := range v.Elements() {
		if err != nil || !first && !mayGroup {
			break
		}
		parsed, _ := element.Parse() // a fault is reported when the list is read
		labelled := groupOf(parsed) != "" || column(parsed, ownerColumns...) != nil
		if labelled && isRow(parsed) || first && isLine(parsed) {
			return true
		}
		first = false
	}
	return false
}

func isLine(v *jsonx.Value) bool {
	return v.Kind() == jsonx.Object && (toolOf(v) != nil || v.Get("histstore") != nil || !isRow(v) && messagesOf(v) != nil)
}

// mentionsGroup is a quick look for the columns that tell rows' conversations apart.
func mentionsGroup(text string) bool {
	return slices.ContainsFunc([]string{"conversation", "session", "thread", "chat"}, func(stem string) bool {
		return strings.Contains(text, stem+`_id"`) || strings.Contains(text, stem[1:]+`Id"`)
	}) || strings.Contains(text, `"owner"`) || strings.Contains(text, `"user_id"`) || strings.Contains(text, `"userId"`)
}

func (r *reading) spread(list textfile.Value) error {
	if !jsonx.Valid(list.Text) {
		_, err := list.Parse()
		return r.next(list, err)
	}
	for v, err := range list.Elements() {
		if err = r.next(v, err); err != nil || r.stopped {
			return err
		}
	}
	return nil
}
