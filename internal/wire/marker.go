package wire

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// A Marker ends a prefix of a request that the provider is to cache, for a time.
type Marker uint8

// The markers.
const (
	NoMarker Marker = iota
	FiveMinutes
	OneHour
	Placed // by the export. It lasts as long as the next one, as an hour cannot follow five minutes
)

// CacheControl is the member by which Anthropic marks a block, a tool or a request.
const CacheControl = "cache_control"

// MarkerOf returns the member of a block, a tool or a request that is its marker, or nil.
func MarkerOf(v *jsonx.Value) *jsonx.Value { return v.Any(CacheControl, stored.CachePoint) }

// MarkerIn returns the marker of a block, a tool or a request.
func MarkerIn(v *jsonx.Value) Marker {
	switch marker := MarkerOf(v); {
	case marker.Kind() != jsonx.Object:
		return NoMarker
	case marker.Get("ttl").Str() == "1h":
		return OneHour
	default:
		return FiveMinutes
	}
}

// Markers say how a format writes the markers that did not arrive in it.
type Markers struct {
	// Takes reports whether a model takes any.
	Takes func(x *Export) bool
	// Crosses says that markers pass between this format and the others that say so.
	Crosses bool
	// Form returns a marker: the value of [CacheControl], or if they stand Apart, a block or a tool of its own.
	Form  func(x *Export, m Marker) *jsonx.Value
	Apart bool
	// InsideResults says that a result's marker is on its last text, and that tools take none.
	InsideResults bool
}

// TakesMarkers reports whether the target takes cache markers for the model.
func (x *Export) TakesMarkers() bool { return x.Markers.Takes != nil && x.Markers.Takes(x) }
