package toolset

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// A tool that takes free text is sent as a function with this one property, where the target has only functions.
const (
	freeTextProperty = "input"
	freeTextSchema   = `{"type":"object","properties":{"input":{"type":"string"}},"required":["input"],"additionalProperties":false}`
)

func describeFreeText(t *Tool) []string {
	remarks := []string{`Put the tool's whole input in "input", as plain text.`}
	if t.Grammar != "" {
		remarks = append(remarks, "It must match this "+t.Syntax+" grammar:", t.Grammar)
	}
	return remarks
}

// WrapFreeText returns the arguments of the function that stands for a tool with free text.
func WrapFreeText(text string) string {
	return "{" + jsonx.Quote(freeTextProperty) + ":" + jsonx.Quote(text) + "}"
}

// NamespaceOf returns the namespace that a call of that format names in its form, or "".
func (s *Set) NamespaceOf(format, form string) string {
	if form == "" {
		return ""
	}
	from := formats.Find(format)
	if from == nil || from.Tools.Namespace == "" {
		return ""
	}
	return s.Template(form).Get(from.Tools.Namespace).Str()
}

// ChangesCalls reports whether a call to t may have to be sent otherwise than it is stored.
func (s *Set) ChangesCalls(t *Tool) bool {
	switch {
	case t.Name == "":
		return false
	case t.FreeText, t.Deferred, t.InHistory, t.Namespace.Name != "":
		return true
	default:
		return t.SentAs != t.Name || len(s.Fit(t).Renamed) > 0
	}
}

// CallNamespace returns the namespace that a call to t must name, if the target has namespaces.
func (t *Tool) CallNamespace() string {
	if t.KeepsNamespace() {
		return t.Namespace.Name
	}
	if t.Defer || t.InHistory {
		return t.SentAs // such a function is a namespace by itself
	}
	return ""
}

// IsCalledWith tells a call to t from one to a provider's own tool of the same name, by its arguments.
func (s *Set) IsCalledWith(t *Tool, arguments string) bool {
	if !t.clashes {
		return true
	}
	properties := PortableSchema(t.Tool).Get("properties")
	object, _ := jsonx.ParseString(arguments) // nil if it is no JSON
	return !slices.ContainsFunc(object.Members(), func(argument *jsonx.Value) bool { return properties.Get(argument.Name) == nil })
}

// Restore undoes in a call of the target's answer what was done to its tool, so that the app gets the name,
// the properties and the free text that it declared. It reports whether the call is to a tool of the set.
func (s *Set) Restore(call *canonical.Block) bool {
	t := s.restoreName(call)
	switch {
	case t == nil:
		return false
	case !t.FreeText:
		call.Arguments = s.Fit(t).Renamed.Inverse().Apply(call.Arguments)
	case s.wrapsFreeText(t, call):
		arguments, _ := jsonx.ParseString(call.Arguments) // nil if the answer was cut off
		if text := arguments.Get(freeTextProperty); text.Kind() == jsonx.String {
			call.Arguments = text.Str()
		}
	}
	return true
}

// wrapsFreeText reports whether a call to t has its free text in the arguments of a function.
func (s *Set) wrapsFreeText(t *Tool, call *canonical.Block) bool {
	return t.FreeText && !s.Template(call.Wire.Form).Has(wire.HoleInput)
}

// restoreName gives a call the name that the app knows, and returns its tool, or nil.
func (s *Set) restoreName(call *canonical.Block) *Tool {
	namespace := s.NamespaceOf(s.Target.Name, call.Wire.Form)
	i := slices.IndexFunc(s.All, func(t *Tool) bool {
		inOtherNamespace := namespace != "" && namespace != call.Name && namespace != t.Namespace.Name
		isShadowed := namespace == "" && t.KeepsNamespace() && t.Alias != t.Name
		return t.Name != "" && t.SentAs == call.Name && !inOtherNamespace && !isShadowed
	})
	if i < 0 {
		return nil
	}
	t := s.All[i]
	call.Name = t.Alias
	if t.KeepsNamespace() {
		call.Name = t.Name // its form has the namespace
	}
	return t
}
