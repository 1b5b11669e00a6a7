// Package stored holds what packages must agree on about stored turns, and users need not know.
package stored

// Form says how the text of turns is held. The zero value is plain text.
type Form struct{ escaped bool }

// Escaped is text that is the inside of a JSON string already, in turns with no
// invalid Unicode. An export only copies it, so no other module may claim this.
var Escaped = Form{true}

// The names of blocks that mean something to more than one package.
const (
	RedactedThinking = "redacted"   // reasoning that is only its signature
	CachePoint       = "cachePoint" // Bedrock's cache marker, which is an opaque block of its own
)
