package formats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

// ErrUndetected is the error for JSON whose format cannot be told from its shape.
var ErrUndetected = errors.New("cannot tell the format")

var families = distinct(func(f *wire.Format) *wire.Family { return f.Family })

// Detect returns the format of a request or a list of messages.
func Detect(body *jsonx.Value) (*wire.Format, error) {
	history := historyOf(body, All)
	listOfOtherThings := body == history && body.First().Any("role", "type", "parts") == nil
	if history == nil || listOfOtherThings {
		return nil, notAConversation(body)
	}
	e := gather(body, history)
	e.addSettings(body)
	e.overrule(nil)

	switch shown := e.shown(); len(shown) {
	case 0:
		return vendorOf(All[0].Family, body, history), nil
	case 1:
		return vendorOf(shown[0], body, history), nil
	default:
		a, b := shown[0], shown[1]
		err := fmt.Errorf("%w: %q belongs to %s, and %q to %s", ErrUndetected, e[a][0], firstOf(a).Name, e[b][0], firstOf(b).Name)
		return nil, &AmbiguousError{err: err, shown: shown}
	}
}

// An AmbiguousError is that of an input with the marks of several families.
type AmbiguousError struct {
	err   error
	shown []*wire.Family
	// Readers are the formats that account for it if they are named. Only [Input.Read] sets them.
	Readers []string
}

func (e *AmbiguousError) Error() string { return e.err.Error() }

func (e *AmbiguousError) Unwrap() error { return e.err }

// Confirm fails if f would misread a request or a list of messages, as its history is of another family.
func Confirm(f *wire.Format, body *jsonx.Value) error {
	history := cmp.Or(historyOf(body, []*wire.Format{f}), historyOf(body, All))
	if history == nil {
		return nil // reading it says what is missing
	}
	e := gather(body, history)
	e.overrule(f.Family)
	if shown := e.shown(); len(shown) > 0 && !e.shows(f.Family) {
		return fmt.Errorf("this is not %s: %q belongs to %s", f.Name, e[shown[0]][0], firstOf(shown[0]).Name)
	}
	return nil
}

// DetectTools returns the format of a list of tool definitions. Of two families that it shows, the later in the list wins.
func DetectTools(list *jsonx.Value) *wire.Format {
	for _, family := range slices.Backward(families) {
		if slices.ContainsFunc(list.Items(), family.IsTool) {
			return firstOf(family)
		}
	}
	for _, family := range families {
		if family.IsProviderTool != nil && slices.ContainsFunc(list.Items(), family.IsProviderTool) {
			return firstOf(family)
		}
	}
	return All[0]
}

// ConfirmTools fails if a list has another family's definition that f could take for a tool of its provider's own, as it has no type.
func ConfirmTools(f *wire.Format, list *jsonx.Value) error {
	for i, tool := range list.Items() {
		if tool.Get("type") != nil || f.Family.IsTool(tool) {
			continue
		}
		for _, family := range families {
			if family.IsTool(tool) {
				return fmt.Errorf("tools[%d]: this tool belongs to %s, and the list is read as %s", i, firstOf(family).Name, f.Name)
			}
		}
	}
	return nil
}

// IsItem reports whether v is an entry of a history that is known by its type, as it has no role.
func IsItem(v *jsonx.Value) bool {
	kind := v.Get("type").Str()
	if kind == "" {
		return false
	}
	list := jsonx.List(v)
	for _, marks := range gather(list, list) {
		if slices.Contains(marks, kind) {
			return true
		}
	}
	return false
}

// historyOf returns the history that a document has for one of the formats, or nil.
func historyOf(body *jsonx.Value, formats []*wire.Format) *jsonx.Value {
	if body.Kind() == jsonx.Array {
		return body
	}
	var doubtful *jsonx.Value // under a name that other data has too
	for _, f := range formats {
		switch member := body.Get(f.Layout.History); {
		case member == nil:
		case f.Family.IsHistory == nil:
			return member
		case f.Family.IsHistory(body, member):
			doubtful = member
		}
	}
	return doubtful
}

func notAConversation(body *jsonx.Value) error {
	for _, f := range All {
		if f.Answers.Protocol.Recognizes(stream.Event{Data: body}) {
			return fmt.Errorf("%w: this is a provider's response, which is appended to a conversation, not a request", ErrUndetected)
		}
	}
	keys := distinct(func(f *wire.Format) string { return strconv.Quote(f.Layout.History) })
	return fmt.Errorf("%w: this JSON is no conversation that can be read; want a list of messages, or an object with %s", ErrUndetected, enumerate(keys, "or"))
}

// evidence is what a document shows of each family.
type evidence map[*wire.Family]wire.Marks

func gather(body, history *jsonx.Value) evidence {
	e := evidence{}
	for _, family := range families {
		var marks wire.Marks
		family.MarkHistory(&marks, body, history)
		e[family] = marks
	}
	return e
}

// addSettings adds the marks of a request's settings. Gateways take those of many
// vendors, so they count only for a family that the history leaves room for.
func (e evidence) addSettings(body *jsonx.Value) {
	possible := slices.DeleteFunc(slices.Clone(families), e.rulesOut)
	for _, family := range possible {
		if family.MarkSettings != nil {
			marks := e[family]
			family.MarkSettings(&marks, body)
			e[family] = marks
		}
	}
}

// rulesOut reports whether there is a mark that family cannot overrule. The marks of the
// very first family rule out nothing, as many others are built on it.
func (e evidence) rulesOut(family *wire.Family) bool {
	if e.shows(All[0].Family) {
		return false
	}
	for _, marks := range e {
		for _, mark := range marks {
			if family.Overrules == nil || !family.Overrules(mark) {
				return true
			}
		}
	}
	return false
}

// overrule drops the marks that count for nothing beside a family that is shown, or given.
func (e evidence) overrule(given *wire.Family) {
	for _, family := range families {
		if family.Overrules == nil || !e.shows(family) && family != given {
			continue
		}
		for other, marks := range e {
			if other != family {
				e[other] = slices.DeleteFunc(marks, family.Overrules)
			}
		}
	}
}

func (e evidence) shows(family *wire.Family) bool { return len(e[family]) > 0 }

func (e evidence) shown() []*wire.Family {
	return slices.DeleteFunc(slices.Clone(families), func(family *wire.Family) bool { return !e.shows(family) })
}

func firstOf(family *wire.Family) *wire.Format {
	return All[slices.IndexFunc(All, func(f *wire.Format) bool { return f.Family == family })]
}

// vendorOf picks among the formats of a family. Of two that a request shows, the later in the list wins.
func vendorOf(family *wire.Family, body, history *jsonx.Value) *wire.Format {
	for _, f := range slices.Backward(All) {
		if f.Family == family && f.IsRequest != nil && f.IsRequest(body, history) {
			return f
		}
	}
	return firstOf(family)
}
