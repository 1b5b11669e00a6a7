package pairing

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/wire"
)

// A List names the unanswered calls that have something in common. Lists are how a result finds
// its call among thousands: the call that it answers is the first in one of a few of them.
//
// Lists are stored, so a change to them needs a new table.
type List struct {
	Kind byte
	Text string
}

// The kinds of list.
const (
	byRawID       = 'r'
	byCanonicalID = 'c'
	bySchemeID    = 's' // the id that a [wire.IDScheme] gives
	byTool        = 't' // a spelling of the tool's name, or "" for any tool
	byToolNoID    = 'u' // the same, of the calls that have no raw id
)

// All is the list that every call is in.
var All = List{byTool, ""}

// WithID returns the list of the one call that has that canonical id.
func WithID(id string) List { return List{byCanonicalID, id} }

// ByID reports whether the list's calls share an id. The first of such a list is the first
// call of its newest turn. The first of any other is the oldest of its latest calls.
func (l List) ByID() bool { return l.Kind != byTool && l.Kind != byToolNoID }

// ListsOf returns the lists that a call is in.
func ListsOf(c *Call) []List {
	lists := []List{WithID(c.ID)}
	if c.RawID != "" {
		lists = append(lists, List{byRawID, c.RawID})
	}
	spellings := []string{c.Name, ident.Respell(c.Name)}
	for _, tool := range append(spellings, "") {
		lists = appendNew(lists, List{byTool, tool})
		if c.RawID == "" {
			lists = appendNew(lists, List{byToolNoID, tool})
		}
	}
	for _, tool := range spellings {
		for _, id := range schemeIDs(wire.CallFacts{ID: c.ID, Tool: tool, Number: c.Number}) {
			lists = appendNew(lists, List{bySchemeID, id})
		}
	}
	return lists
}

// schemeIDs returns the ids that the formats' schemes take to mean a call. They allow for one collision.
func schemeIDs(c wire.CallFacts) []string {
	var ids []string
	for _, f := range formats.All {
		scheme := f.IDs.Scheme
		if scheme == nil {
			continue
		}
		ids = append(ids, string(scheme.Append(nil, c, 0)))
		if scheme.Collides {
			ids = append(ids, string(scheme.Append(nil, c, 1)))
		}
	}
	return ids
}

// ListsFor returns the lists in which to look for the call that a result answers.
func ListsFor(result *canonical.Block) []List {
	id := result.RawID
	if id == "" {
		return []List{{byTool, result.Name}}
	}
	lists := []List{{byRawID, id}, {bySchemeID, id}, {byToolNoID, result.Name}}
	if formats.IsCanonicalID(id) {
		lists = append(lists, WithID(id))
	}
	for _, f := range formats.All {
		if suffix, ok := strings.CutPrefix(id, f.IDs.Prefix); ok && f.IDs.Prefix != "" {
			lists = appendNew(lists, WithID(canonical.CallIDPrefix+suffix))
		}
	}
	return lists
}

func appendNew(lists []List, l List) []List {
	if slices.Contains(lists, l) {
		return lists
	}
	return append(lists, l)
}
