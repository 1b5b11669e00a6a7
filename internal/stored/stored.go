// Package stored holds what packages must agree on about stored turns, and users need not
// know: their limits, and the shape in which they go from the store to an export.
package stored

import (
	"io"
	"maps"
	"strings"

	"github.com/histstore/histstore/canonical"
)

// The names of blocks that mean something to more than one package.
const (
	RedactedThinking = "redacted"   // reasoning that is only its signature
	CachePoint       = "cachePoint" // a cache marker that is an opaque block of its own
)

// IsCachePoint reports whether a block of that kind and name is a cache marker.
func IsCachePoint(kind canonical.Kind, name string) bool {
	return kind == canonical.KindOpaque && name == CachePoint
}

// Branch is the turns of an export, with what is known of all of them and need not be checked again.
type Branch struct {
	Turns           []Turn
	ValidUnicode    bool
	ObjectArguments bool // the arguments of every call are a JSON object
	NoOpaque        bool // no block is stored as an opaque one

	// Cache, if not nil, has the stretches that Turns lack, and gets more.
	Cache *Cache

	// Output, if not nil, may be given the body as it is written. Only the rest is then returned. It excludes Cache.
	Output io.Writer

	// Attachments lends the bytes of media that has only their hash. It reports false if they are lost.
	Attachments func(hash string, use func(data []byte)) bool
}

// Form carries a [Branch] from package history to package provider, through a field of
// the public API. An export relies on it, so no other module can make any but the zero value.
type Form struct{ branch *Branch }

// Carry returns the Form that carries b.
func Carry(b *Branch) Form { return Form{b} }

// Carried returns the branch that f carries, or nil.
func Carried(f Form) *Branch { return f.branch }

// Escaped reports whether f carries turns, whose text is escaped. It is kept for the v1.0.0 API.
func (f Form) Escaped() bool { return f.branch != nil }

// Objects reports whether all arguments are known to be JSON objects. It is kept for the v1.0.0 API.
func (f Form) Objects() bool { return f.branch != nil && f.branch.ObjectArguments }

// Injected marks, in a turn's metadata, user text that a tool wrote.
const Injected = "injected"

// IsMark reports whether a key of a turn's metadata or notes is histstore's own. Such an entry holds only ids, digests and counts.
func IsMark(key string) bool { return strings.HasPrefix(key, "histstore.") }

// WithoutMarks returns a copy of a turn's metadata or notes with only the app's entries.
func WithoutMarks(entries map[string]string) map[string]string {
	rest := maps.Clone(entries)
	maps.DeleteFunc(rest, func(key, _ string) bool { return IsMark(key) })
	return rest
}

// Edition names, in the metadata of a log's first turn, the rules that the log was read by.
const Edition = "edition"

// IsEmptyDump reports whether c is the dump of a conversation that has no turns yet.
// Any other input with no turns is taken for a mistake.
func IsEmptyDump(c *canonical.Conversation) bool {
	return len(c.Turns) == 0 && c.ID != "" && !c.Created.IsZero()
}
