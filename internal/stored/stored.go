// Package stored holds what packages must agree on about stored turns, and users need not know.
package stored

// Form says what is known of turns, and need not be done or checked again. An export
// relies on it, so no other module can make any but the zero value: plain text, unchecked.
type Form struct{ escaped, objects bool }

// Escaped returns the form of turns with no invalid Unicode, whose text is the inside of a JSON
// string already. objects says that the arguments of every call are a JSON object.
func Escaped(objects bool) Form { return Form{true, objects} }

// Escaped reports whether the text is escaped and valid.
func (f Form) Escaped() bool { return f.escaped }

// Objects reports whether all arguments are known to be JSON objects.
func (f Form) Objects() bool { return f.objects }

// The names of blocks that mean something to more than one package.
const (
	RedactedThinking = "redacted"   // reasoning that is only its signature
	CachePoint       = "cachePoint" // Bedrock's cache marker, which is an opaque block of its own
)
