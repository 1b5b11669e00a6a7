package provider

import (
	"regexp"
	"slices"
	"strings"
)

const maxCacheMarkers = 4

var cacheControl = regexp.MustCompile(`"cache_control":\{[^{}]*\},|,"cache_control":\{[^{}]*\}`)

// limitCacheMarkers keeps the newest markers. Clients move theirs along, so a
// history that was imported request by request collects too many.
func (e *encoder) limitCacheMarkers() {
	if e.family != anthropicFamily && e.family != bedrockFamily {
		return
	}
	marked := func(form string) bool {
		return strings.Contains(form, `"cache_control":{`) || strings.HasPrefix(form, `{"cachePoint":`)
	}
	left := maxCacheMarkers
	if !e.body.Get("cache_control").Missing() {
		left--
	}
	for _, tool := range e.setup.Tools {
		if tool.Format == string(e.format) && marked(tool.Wire.Form) {
			left--
		}
	}
	for _, parts := range []*[]part{&e.system, &e.out} {
		for i := len(*parts) - 1; i >= 0; i-- {
			p := &(*parts)[i]
			if !p.own || !marked(p.form) {
				continue
			}
			if left--; left >= 0 {
				continue
			}
			e.note(ChangeSetting, p.turn, "a cache marker is left out, as only four are allowed")
			if p.form = cacheControl.ReplaceAllString(p.form, ""); marked(p.form) && e.family == bedrockFamily {
				*parts = slices.Delete(*parts, i, i+1)
			}
		}
	}
}
