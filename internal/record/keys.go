// Package record is the stored form of conversations: the keys, and the msgpack
// under them. docs/file-format.md describes it field by field.
//
//	id 00 'b' ref          a setup, a system prompt or a tool set
//	id 00 'f' parent seq   a turn that does not follow the one before it
//	id 00 'k' turn key     its seq
//	id 00 'p' name         derived state
//	id 00 't' seq          a turn
//	id 00 'z'              the header: last, so that it shares a page with the newest turn
//	00 'C' id              every conversation
//	00 'O' owner 00 time id   an owner's, by last activity
//	00 'R' time id         all, by last activity
//
// Numbers in keys are big-endian, or a scan would visit turn 256 before turn 2.
package record

import (
	"bytes"
	"encoding/binary"

	"github.com/histstore/histstore/store"
)

// The tables of a conversation.
const (
	Blobs   = 'b'
	Forks   = 'f'
	Keys    = 'k'
	States  = 'p'
	Turns   = 't'
	headers = 'z'
)

// Key returns the key of a name in a table of a conversation.
func Key(id string, table byte, name string) []byte {
	key := make([]byte, 0, len(id)+len(name)+18)
	return append(append(append(key, id...), 0, table), name...)
}

// HeaderKey returns the key of a conversation's header.
func HeaderKey(id string) []byte { return Key(id, headers, "") }

// TurnKey returns the key of a turn's record.
func TurnKey(id string, seq int) []byte { return AppendInt(Key(id, Turns, ""), seq) }

// ForkKey returns the key that says a turn follows parent.
func ForkKey(id string, parent, seq int) []byte {
	return AppendInt(AppendInt(Key(id, Forks, ""), parent), seq)
}

// BlobKey returns the key of a blob.
func BlobKey(id string, ref uint64) []byte {
	return binary.BigEndian.AppendUint64(Key(id, Blobs, ""), ref)
}

// CatalogKey returns the key that says a conversation exists.
func CatalogKey(id string) []byte { return append([]byte("\x00C"), id...) }

// ListPrefix begins the keys that list an owner's conversations, or all if owner is "".
func ListPrefix(owner string) []byte {
	if owner == "" {
		return []byte("\x00R")
	}
	return append(append([]byte("\x00O"), owner...), 0)
}

// ListKeys returns the keys that list a conversation, or none if h is nil.
func ListKeys(id string, h *Header) [][]byte {
	if h == nil {
		return nil
	}
	key := func(owner string) []byte {
		// Flipping the sign bit sorts times before 1970 first.
		return append(binary.BigEndian.AppendUint64(ListPrefix(owner), uint64(h.Listed)^1<<63), id...)
	}
	if h.Owner == "" {
		return [][]byte{key("")}
	}
	return [][]byte{key(""), key(h.Owner)}
}

// IndexedID returns the conversation that a catalog or list key is for.
func IndexedID(key []byte) string {
	rest := key[2:]
	if key[1] == 'O' {
		_, rest, _ = bytes.Cut(rest, []byte{0})
	}
	if key[1] != 'C' {
		rest = rest[min(8, len(rest)):]
	}
	return string(rest)
}

// AppendInt appends a number as keys hold it.
func AppendInt(dst []byte, n int) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }

// LastInt returns the number that a key or a value ends with, or zero.
func LastInt(b []byte) int {
	if len(b) < 8 {
		return 0
	}
	return int(binary.BigEndian.Uint64(b[len(b)-8:]))
}

// Under returns the range of the keys that begin with prefix, which must not end in 0xFF.
func Under(prefix []byte) store.Range {
	end := append([]byte(nil), prefix...)
	end[len(end)-1]++
	return store.Range{From: prefix, To: end}
}

// Everything returns the range of all keys of a conversation.
func Everything(id string) store.Range { return Under(append([]byte(id), 0)) }
