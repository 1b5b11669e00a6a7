package claude

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

const maxCacheMarkers = 4

// A marker is the end of a prefix to cache: a block's or a tool's cache_control, or on
// Bedrock a block of its own.
type marker struct {
	form  **jsonx.Template // that holds it
	nth   int              // among the markers of that form
	added *wire.Marker     // in place of those two, if it is yet to be written
	turn  *stored.Turn
	setup bool // it is on a tool, the system prompt or the request, so it does not move with the chat
	hour  bool // it asks for an hour, where the usual time is five minutes

	refusal string // why it is left out, if it is
}

// marked returns the objects in a block, a tool or a request that have a marker, in the order of their ends.
func marked(v *jsonx.Value) []*jsonx.Value {
	var found []*jsonx.Value
	for _, inner := range cmp.Or(v.Get("source", "content"), v.Get("content")).Items() {
		found = append(found, marked(inner)...)
	}
	if wire.MarkerIn(v) != wire.NoMarker {
		found = append(found, v)
	}
	return found
}

// FitCacheMarkers is a FitParts hook. It places markers if that is asked for, and keeps the newest four, of those that stand
// where one can. Clients move theirs along, so a history that was imported request by request collects too many.
func FitCacheMarkers(x *wire.Export) {
	tools := toolForms(x)
	liftMarkers(x)
	if x.Cache && x.TakesMarkers() {
		placeMarkers(x, tools)
	}
	markers := listMarkers(x, tools, x.System, x.Ordered)
	if len(markers) == 0 {
		return
	}
	for _, m := range markers {
		x.Unsettle(m.turn)
	}
	markers.limit(x)
	markers.timePlaced(x)
	anyShort := markers.apply(x)
	if anyShort && wire.MarkerIn(x.Settings) == wire.OneHour {
		x.FitSetting(wire.Path{wire.CacheControl, "ttl"}, jsonx.Text("5m"), "an hour cannot follow five minutes")
	}
	x.System = withMarkers(x, slices.DeleteFunc(x.System, isRemoved))
	x.Ordered = withMarkers(x, slices.DeleteFunc(x.Ordered, isRemoved))
	if x.Markers.InsideResults {
		x.Outputs = withMarkers(x, x.Outputs)
	}
	setToolForms(x, tools)
}

// A markerList is in the order in which the cache reads a request: tools, system prompt, messages.
type markerList []marker

func listMarkers(x *wire.Export, tools []*jsonx.Template, system, messages []wire.Part) markerList {
	var l markerList
	for i := range tools {
		l.addTool(x, &tools[i])
		if added := x.ToolMarkers[x.Setup.Tools[i].Name]; added != nil {
			l = append(l, marker{added: added, setup: true, hour: *added == wire.OneHour, refusal: whyNotAmongTools(x)})
		}
	}
	l.addParts(x, system, true)
	l.addParts(x, messages, false)
	return l
}

func whyNotAmongTools(x *wire.Export) string {
	if x.Markers.Apart && x.Traits.Line != models.Claude && x.Traits.Line != "" {
		return "only Claude takes one among the tools"
	}
	return ""
}

func (l *markerList) add(m marker) {
	for i, v := range marked((*m.form).Get()) {
		m.nth = i
		m.hour = wire.MarkerIn(v) == wire.OneHour
		*l = append(*l, m)
	}
}

func (l *markerList) addTool(x *wire.Export, form **jsonx.Template) {
	m := marker{form: form, setup: true}
	switch {
	case (*form).Get("defer_loading").True():
		m.refusal = "a deferred tool takes none"
	case (*form).Get(stored.CachePoint) != nil:
		m.refusal = whyNotAmongTools(x)
	}
	l.add(m)
}

func (l *markerList) addParts(x *wire.Export, parts []wire.Part, setup bool) {
	for i := range parts {
		p := &parts[i]
		l.addParts(x, x.Inside(p), setup)
		if p.Marker != wire.NoMarker {
			m := marker{added: &p.Marker, turn: p.Turn, setup: setup, hour: p.Marker == wire.OneHour}
			if !takesMarker(x, p) {
				m.refusal = "its block takes none here"
			}
			*l = append(*l, m)
		}
		if !p.HasOwnForm() {
			continue
		}
		m := marker{form: &p.Form, turn: p.Turn, setup: setup}
		alone := p.Block.IsCachePoint()
		switch {
		case p.Is(canonical.KindReasoning), alone && wire.Final(parts[:i], canonical.KindReasoning) != nil:
			m.refusal = "thinking takes none"
		case alone && x.Traits.Settings.NoCachePoints:
			m.refusal = "the model takes none"
		}
		l.add(m)
	}
}

// limit refuses the markers that are too many. Those of the setup come first, as every later request can use them.
func (l markerList) limit(x *wire.Export) {
	left := maxCacheMarkers
	if wire.MarkerIn(x.Settings) != wire.NoMarker {
		left--
	}
	for _, setup := range []bool{true, false} {
		for i := range slices.Backward(l) {
			switch m := &l[i]; {
			case m.setup != setup || m.refusal != "":
			case left > 0:
				left--
			default:
				m.refusal = "only four are allowed"
			}
		}
	}
}

// apply edits the forms, and reports whether a marker of five minutes is sent.
func (l markerList) apply(x *wire.Export) bool {
	firstShort := slices.IndexFunc(l, func(m marker) bool { return m.refusal == "" && !m.hour })
	for i, m := range slices.Backward(l) { // so that removing one does not renumber those that are left to do
		switch {
		case m.refusal != "":
			x.Note(wire.ChangeSetting, m.turn, "a cache marker is left out, as "+m.refusal)
			m.remove()
		case m.hour && firstShort >= 0 && i > firstShort:
			x.Note(wire.ChangeSetting, m.turn, "a cache marker gets five minutes, as an hour cannot follow that")
			m.shorten()
		}
	}
	return firstShort >= 0
}

func (m marker) edit(change func(v *jsonx.Value)) {
	*m.form = (*m.form).Edit(func(root *jsonx.Value) { change(marked(root)[m.nth]) })
}

// removed stands for the form of a marker that was a block or a tool of its own, until that is deleted.
var removed = wire.Form(`{}`)

func isRemoved(p wire.Part) bool { return p.Form == removed }

func (m marker) shorten() {
	if m.added != nil {
		*m.added = wire.FiveMinutes
	} else {
		m.edit(func(v *jsonx.Value) { wire.MarkerOf(v).Delete("ttl") })
	}
}

func (m marker) remove() {
	switch {
	case m.added != nil:
		*m.added = wire.NoMarker
	case (*m.form).Get(stored.CachePoint) != nil:
		*m.form = removed
	default:
		m.edit(func(v *jsonx.Value) { v.Delete(wire.CacheControl) })
	}
}

// toolForms returns the form of each tool of the setup. It is nil for one that keeps none.
func toolForms(x *wire.Export) []*jsonx.Template {
	forms := make([]*jsonx.Template, len(x.Setup.Tools))
	for i, tool := range x.Setup.Tools {
		if tool.Format == x.Name {
			forms[i] = x.Template(tool.Wire.Form)
		}
	}
	return forms
}

// setToolForms gives the export a setup of its own, whose tools have these forms.
func setToolForms(x *wire.Export, forms []*jsonx.Template) {
	setup := *x.Setup
	setup.Tools = nil
	for i, tool := range x.Setup.Tools {
		if forms[i] == removed {
			continue
		}
		if forms[i] != nil && forms[i] != x.Template(tool.Wire.Form) {
			tool.Wire.Form = forms[i].Get().Template()
		}
		setup.Tools = append(setup.Tools, tool)
	}
	x.Setup = &setup
}
