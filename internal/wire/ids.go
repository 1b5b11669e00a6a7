package wire

import (
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/stored"
)

// IDs says how a format names calls and tools.
type IDs struct {
	// Prefix replaces that of a canonical id. A format has either this or a Scheme.
	Prefix string
	Scheme *IDScheme

	Grammar  ident.Grammar // the ids that it takes
	Unique   bool          // in the whole request, not only in one turn
	Optional bool          // a call need not have an id
	// RawGrammar returns the grammar for a turn's raw ids. Nil means Grammar.
	RawGrammar func(x *Export, t *stored.Turn) ident.Grammar

	Names ident.Grammar // the tool names that it takes
	// IsBuiltin reports whether a name outside that grammar is one of the provider's own tools. Nil means no.
	IsBuiltin func(name string) bool
}

// IDScheme derives ids in some other way than by a prefix.
type IDScheme struct {
	// Append appends a call's id, which needs no escaping. attempt rises from 0 while that id is taken.
	Append func(dst []byte, c CallFacts, attempt int) []byte
	// Matches reports whether an export of the call's whole branch gives it that id.
	Matches func(id string, c CallFacts) bool
	// Collides says that two calls can get the same id.
	Collides bool
}

// CallFacts are what a call's id on the wire can be derived from.
type CallFacts struct {
	ID     string // canonical
	Tool   string
	Number int // among the calls of the request, from 0
}
