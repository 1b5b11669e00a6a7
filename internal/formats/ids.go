package formats

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/wire"
)

// suffixLength is that of the part of a canonical id that follows its prefix.
const suffixLength = 24

var (
	prefixes = append([]string{canonical.CallIDPrefix}, distinct(func(f *wire.Format) string { return f.IDs.Prefix })...)
	schemes  = distinct(func(f *wire.Format) *wire.IDScheme { return f.IDs.Scheme })
)

// IsWireID reports whether an export of the call's whole branch, in some format, gives it that id.
func IsWireID(id string, c wire.CallFacts) bool {
	for _, prefix := range prefixes {
		if suffix, ok := strings.CutPrefix(id, prefix); ok && suffix == strings.TrimPrefix(c.ID, canonical.CallIDPrefix) {
			return true
		}
	}
	return slices.ContainsFunc(schemes, func(s *wire.IDScheme) bool { return s.Matches(id, c) })
}

// IsCanonicalID reports whether an id has the shape of a canonical one.
func IsCanonicalID(id string) bool {
	suffix, ok := strings.CutPrefix(id, canonical.CallIDPrefix)
	return ok && len(suffix) == suffixLength
}

// BareID returns an id without the prefixes that exports and older tools put on it.
func BareID(id string) string {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(id, prefix); ok {
			return BareID(rest)
		}
	}
	return id
}
