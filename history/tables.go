package history

import (
	"bytes"

	"github.com/histstore/histstore/internal/record"
)

// A table is one kind of key, with a rule for each operation on a whole conversation.
// The operations read their rules here, so a new table needs only its row, and no
// rule may be left out.
type table struct {
	name   string
	letter byte
	within byte // for an optional table, the letter that goes before its own
	global bool
	since  int // the first format version that has it

	// ownKeys is set for an index, a global table that is made from the headers.
	// It returns the keys that a conversation has in it.
	ownKeys func(*snapshot) [][]byte

	// These two are called for each key of the conversation. mend clears the way
	// for the conversation to be stored again from its turns.
	delete, mend func(s *snapshot, key []byte)

	// These are called once for the conversation, in the order of the rows.
	dump, fork func(*snapshot, *contents) error
	redact     func(*redactor) error
	verify     func(*verifier) error
}

var tables = []table{
	{
		name: "header", letter: record.Headers, since: record.Version1,
		delete: removeKey, mend: removeKey,
		dump: copyHeader, fork: copyLabels,
		redact: (*redactor).labels, verify: (*verifier).checkHeader,
	},
	{
		// Blobs are read, and so copied and checked, with the turns that refer to them.
		name: "blobs", letter: record.Blobs, since: record.Version1,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: (*redactor).setups, verify: checksumsOnly,
	},
	{
		name: "turns", letter: record.Turns, since: record.Version1,
		delete: removeKey, mend: removeKey,
		dump: copyTurns, fork: copyTurnRecords,
		redact: (*redactor).turns, verify: (*verifier).checkTurns,
	},
	{
		// Attachments are copied with the turns that refer to them.
		name: "attachments", letter: record.Attachments, since: record.Version2,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: (*redactor).attachments, verify: (*verifier).checkAttachments,
	},
	{
		name: "forks", letter: record.Forks, since: record.Version1,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: (*verifier).checkForks,
	},
	{
		// Matches in turn keys are counted with the turns.
		name: "turn keys", letter: record.Keys, since: record.Version1,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: (*verifier).checkTurnKeys,
	},
	{
		name: "states", letter: record.States, since: record.Version1,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: (*redactor).states, verify: checksumsOnly,
	},
	{
		// A conversation lacks its mark until an upgrade reaches it, so that is no fault.
		name: "version mark", letter: record.VersionMarks, since: record.Version2,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: checksumsOnly,
	},
	{
		name: "optional primary tables", letter: record.PrimaryTables, since: record.Version2,
		delete: removeKey, mend: leaveKey,
		dump: notCopied, fork: notCopied,
		redact: (*redactor).primaryTables, verify: checksumsOnly,
	},
	{
		// It holds only ids and the names of tools, which redaction keeps.
		name: "overflow", within: record.DerivedTables, letter: record.OverflowTable, since: record.Version2,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: (*verifier).checkOverflow,
	},
	{
		// The notes themselves are in their turns.
		name: "changes of notes", within: record.DerivedTables, letter: record.NotedTable, since: record.Version2,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: checksumsOnly,
	},
	{
		name: "optional derived tables", letter: record.DerivedTables, since: record.Version2,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: (*redactor).derivedTables, verify: checksumsOnly,
	},
	{
		name: "claims", letter: record.Claims, since: record.Version2,
		delete: removeClaim, mend: removeDerivedClaim,
		dump: notCopied, fork: notCopied,
		redact: (*redactor).claims, verify: checksumsOnly,
	},
	{
		// It comes after all else that can have a match, as any match ends the draft.
		name: "draft", within: record.DerivedTables, letter: record.DraftTable, since: record.Version2,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: (*redactor).redactDraft, verify: (*verifier).checkDraft,
	},
	{
		name: "catalog", letter: record.Catalog, global: true, since: record.Version1, ownKeys: catalogKeys,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: checkListed(catalogKeys),
	},
	{
		name: "list of all", letter: record.RecentList, global: true, since: record.Version1, ownKeys: recentListKeys,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: checkListed(recentListKeys),
	},
	{
		name: "owners' lists", letter: record.OwnerLists, global: true, since: record.Version1, ownKeys: ownerListKeys,
		delete: removeKey, mend: removeKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: checkListed(ownerListKeys),
	},
	{
		// Package store/encrypted keeps these out of sight. They follow the header.
		name: "data keys", letter: record.DataKeys, global: true, since: record.Version2,
		delete: leaveKey, mend: leaveKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: (*verifier).checkDataKey,
	},
	// A conversation reaches its entries in these two through its claims.
	databaseTable("global optional primary tables", record.PrimaryTables, record.Version2),
	databaseTable("global optional derived tables", record.DerivedTables, record.Version2),
	databaseTable("format version", record.Version, record.Version1),
	databaseTable("required features", record.Requires, record.Version2),
}

// databaseTable returns the row of a global table that no operation on a conversation touches.
func databaseTable(name string, letter byte, since int) table {
	return table{
		name: name, letter: letter, global: true, since: since,
		delete: leaveKey, mend: leaveKey,
		dump: notCopied, fork: notCopied,
		redact: notSearched, verify: checksumsOnly,
	}
}

func removeKey(s *snapshot, key []byte) { s.remove(bytes.Clone(key)) }
func leaveKey(*snapshot, []byte)        {}

func notCopied(*snapshot, *contents) error { return nil }
func notSearched(*redactor) error          { return nil }
func checksumsOnly(*verifier) error        { return nil }

func removeClaim(s *snapshot, claim []byte) {
	s.remove(record.ClaimedKey(claim))
	removeKey(s, claim)
}

func removeDerivedClaim(s *snapshot, claim []byte) {
	if _, letter, _ := record.SplitKey(record.ClaimedKey(claim)); letter == record.DerivedTables {
		removeClaim(s, claim)
	}
}

func catalogKeys(s *snapshot) [][]byte { return [][]byte{record.CatalogKey(s.id)} }

func recentListKeys(s *snapshot) [][]byte {
	if s.header == nil {
		return nil
	}
	return [][]byte{record.ListKey("", s.header.Listed, s.id)}
}

func ownerListKeys(s *snapshot) [][]byte {
	if s.header == nil || s.header.Owner == "" {
		return nil
	}
	return [][]byte{record.ListKey(s.header.Owner, s.header.Listed, s.id)}
}
