package provider

import (
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/toolset"
	"github.com/histstore/histstore/internal/wire"
)

// The pipeline only carries cache markers from one format to another. The hook FitParts places, limits and writes them.

// takesMarkersOf reports whether the markers that arrived in another format go to the target.
func (e *encoder) takesMarkersOf(format string) bool {
	if !e.Markers.Crosses || format == e.Name {
		return false
	}
	from := formats.Find(format)
	return from != nil && from.Markers.Crosses && e.TakesMarkers()
}

// crossMarker gives a part the marker that is in its block's foreign form.
func (e *encoder) crossMarker(p *wire.Part) {
	if form := p.Block.Wire.Form; form != "" && e.takesMarkersOf(p.Turn.Origin.Format) {
		p.Marker = wire.MarkerIn(e.Template(form).Get())
	}
}

// crossCachePoint gives a foreign marker that is a block of its own to the last of the parts before it. It reports whether b is one.
func (e *encoder) crossCachePoint(t *stored.Turn, b *stored.Block, before []wire.Part) bool {
	if !b.IsCachePoint() || len(before) == 0 || !e.takesMarkersOf(t.Origin.Format) {
		return false
	}
	before[len(before)-1].Marker = wire.MarkerIn(e.Template(b.Wire.Form).Get())
	return true
}

// crossToolMarkers gives each marker among foreign tools to the named tool that it ends at.
func (e *encoder) crossToolMarkers() {
	if !e.Markers.Crosses {
		return
	}
	last := ""
	for _, tool := range e.Setup.Tools {
		if tool.Name != "" {
			last = tool.Name
		}
		form := e.Template(tool.Wire.Form).Get()
		if marker := wire.MarkerIn(form); marker != wire.NoMarker && last != "" && e.takesMarkersOf(tool.Format) {
			if e.ToolMarkers == nil {
				e.ToolMarkers = map[string]*wire.Marker{}
			}
			e.ToolMarkers[last] = &marker
		}
	}
}

// addMarkedTool adds a named tool to the list, with any marker that it is to get.
func (e *encoder) addMarkedTool(entries []toolEntry, tool *toolset.Tool) []toolEntry {
	definition := e.writeTool(tool, false)
	marker := e.ToolMarkers[tool.Name]
	delete(e.ToolMarkers, tool.Name) // another tool may have its name
	switch {
	case marker == nil || *marker == wire.NoMarker || tool.Defer:
	case e.Markers.Apart:
		entries = e.addTool(entries, definition, nil)
		definition = e.Markers.Form(&e.Export, *marker).JSON()
	default:
		marked := jsonx.Must(definition)
		marked.Set(wire.CacheControl, e.Markers.Form(&e.Export, *marker))
		definition = marked.JSON()
	}
	return e.addTool(entries, definition, e.groupOf(tool))
}
