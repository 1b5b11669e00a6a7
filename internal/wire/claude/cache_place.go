package claude

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// Ephemeral is the Form of [wire.Markers] as Anthropic has it.
func Ephemeral(_ *wire.Export, m wire.Marker) *jsonx.Value {
	if m == wire.OneHour {
		return jsonx.Must(`{"type":"ephemeral","ttl":"1h"}`)
	}
	return jsonx.Must(`{"type":"ephemeral"}`)
}

// placeMarkers marks the tools, the system prompt, the end of the request before this one, and the end of this one.
//
// A marker writes its prefix to the cache, and reads the longest one that ends within 20 blocks before it. So without
// the third, an answer with many calls would miss all that the last request wrote. The first two outlast a moved
// window and a summary, and the first a new system prompt.
func placeMarkers(x *wire.Export, tools []*jsonx.Template) {
	prompt := x.System
	if x.Layout.System == "" {
		prompt = x.Ordered[:countSystem(x.Ordered)]
	}
	if listMarkers(x, tools, prompt, nil) == nil {
		markLastTool(x)
		markLast(x, prompt)
	}
	end := len(x.Ordered)
	if wire.MarkerIn(x.Settings) == wire.NoMarker { // or the provider marks the end itself
		markLast(x, x.Ordered)
	}
	for _, isAnswer := range []bool{false, true} { // back over what followed the last answer, and then over that
		for end > 0 && (x.Ordered[end-1].Role == canonical.RoleAssistant) == isAnswer {
			end--
		}
	}
	markLast(x, x.Ordered[:end])
}

// timePlaced gives each marker that was placed the time of the one that follows it.
func (l markerList) timePlaced(x *wire.Export) {
	next := max(wire.MarkerIn(x.Settings), x.RequestMarker, wire.FiveMinutes)
	for i := range slices.Backward(l) {
		switch m := &l[i]; {
		case m.added != nil && *m.added == wire.Placed:
			*m.added = next
			m.hour = next == wire.OneHour
		case m.hour && m.refusal == "":
			next = wire.OneHour
		}
	}
}

func countSystem(parts []wire.Part) int {
	for i := range parts {
		if parts[i].Role != canonical.RoleSystem {
			return i
		}
	}
	return len(parts)
}

func markLastTool(x *wire.Export) {
	if x.Markers.InsideResults || x.Traits.Line == models.Nova {
		return
	}
	for _, tool := range slices.Backward(x.Setup.Tools) {
		if tool.Name != "" && !x.Template(tool.Wire.Form).Get("defer_loading").True() {
			x.ToolMarkers = map[string]*wire.Marker{tool.Name: new(wire.Placed)}
			return
		}
	}
}

// markLast marks the last of the parts that takes a marker, unless that or a later one has one.
func markLast(x *wire.Export, parts []wire.Part) {
	for i := range slices.Backward(parts) {
		p := &parts[i]
		if p.Marker != wire.NoMarker || wire.MarkerIn(p.Form.Get()) != wire.NoMarker {
			return
		}
		if p.Is(canonical.KindResult) && x.Markers.InsideResults {
			if inside := x.Inside(p); wire.Final(inside, canonical.KindText) != nil {
				markLast(x, inside)
				return
			}
		} else if p.Role != canonical.RoleAssistant && takesMarker(x, p) {
			p.Marker = wire.Placed
			return
		}
	}
}

// takesMarker reports whether a marker can end at a part.
func takesMarker(x *wire.Export, p *wire.Part) bool {
	switch {
	case p.Block == nil || p.Form.Get().Kind() != jsonx.Object:
		return false
	case p.Is(canonical.KindText):
		return !p.Block.Text.Blank()
	case x.Markers.InsideResults || x.Traits.Line == models.Nova: // their guides mark only texts
		return false
	case p.Is(canonical.KindMedia):
		return p.Block.Media != nil && (media.IsImage(p.Block.Media) || media.IsPDF(p.Block.Media))
	default:
		return p.Is(canonical.KindCall) || p.Is(canonical.KindResult)
	}
}

// liftMarkers moves those that crossed from within a result to the result, which every host can mark.
func liftMarkers(x *wire.Export) {
	for i := range x.Ordered {
		p := &x.Ordered[i]
		for j := p.First; j < p.End; j++ {
			p.Marker = max(p.Marker, x.Outputs[j].Marker)
			x.Outputs[j].Marker = wire.NoMarker
		}
	}
}

var cachePoint = &stored.Block{Kind: canonical.KindOpaque, Name: stored.CachePoint}

// withMarkers writes the markers that the parts are to get.
func withMarkers(x *wire.Export, parts []wire.Part) []wire.Part {
	for i := range slices.Backward(parts) {
		switch p := &parts[i]; {
		case p.Marker == wire.NoMarker:
		case x.Markers.Apart:
			form := wire.Form(x.Markers.Form(x, p.Marker).Template())
			parts = slices.Insert(parts, i+1, wire.Part{Block: cachePoint, Turn: p.Turn, Role: p.Role, Call: wire.NoCall, Form: form})
		default:
			p.Form = p.Form.Edit(func(v *jsonx.Value) { v.Set(wire.CacheControl, x.Markers.Form(x, p.Marker)) })
			p.InList = true
		}
	}
	return parts
}
