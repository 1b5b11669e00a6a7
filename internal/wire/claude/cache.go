package claude

import (
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

const maxCacheMarkers = 4

// CacheMarkers says how a format marks the end of a prefix to cache.
type CacheMarkers struct {
	// In reports whether a block, a tool or a request has a marker.
	In func(v *jsonx.Value) bool
	// Remove takes the marker out of a block. If it is nil, a marker is a block of its own.
	Remove func(v *jsonx.Value)
}

// Limit is a FitParts hook that keeps the newest markers. Clients move theirs along, so a
// history that was imported request by request collects too many.
func (c CacheMarkers) Limit(x *wire.Export) {
	left := maxCacheMarkers
	if c.In(x.Settings) {
		left--
	}
	for _, tool := range x.Setup.Tools {
		if tool.Format == x.Name && c.In(x.Template(tool.Wire.Form).Get()) {
			left--
		}
	}
	x.System = c.keepNewest(x, x.System, &left)
	x.Ordered = c.keepNewest(x, x.Ordered, &left)
}

func (c CacheMarkers) keepNewest(x *wire.Export, parts []wire.Part, left *int) []wire.Part {
	for i := len(parts) - 1; i >= 0; i-- {
		p := &parts[i]
		if !p.HasOwnForm() || !c.In(p.Form.Get()) {
			continue
		}
		if *left > 0 {
			*left--
			continue
		}
		x.Note(wire.ChangeSetting, p.Turn, "a cache marker is left out, as only four are allowed")
		if c.Remove != nil {
			p.Form = p.Form.Edit(c.Remove)
		} else {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	return parts
}
