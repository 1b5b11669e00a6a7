package record

import (
	"errors"
	"time"
)

var errMalformed = errors.New("malformed record")

// A decoder reads one record.
type decoder struct {
	cursor
	needed error // wraps ErrUnknown

	// The rest is only for turns.
	arena      *Arena // nil to decode a turn whole, unescaped, and on the heap
	ids        cursor // the ids of the blocks that are yet to be read
	hasCalls   bool
	hasOpaque  bool
	rawKey     string // in the record's memory
	keyField   int
	unknown    TurnFields
	references []Reference

	checksBilling bool // even with an arena
}

// err returns the outcome of a record that should have been read to its end.
// What is unknown comes first, as it may be why the rest could not be read.
func (d *decoder) err() error {
	switch {
	case d.needed != nil:
		return d.needed
	case !d.finished():
		return errMalformed
	}
	return nil
}

// flags reads the byte that begins a record.
func (d *decoder) flags() byte {
	flags := d.code()
	switch {
	case flags&^(knownFlags|spareFlags) != 0:
		d.fail()
	case flags&spareFlags != 0:
		d.needs("flag", flags&spareFlags)
		d.fail()
	}
	return flags
}

// pick reads an index into a list, which a later release may have made longer.
func pick[T any](d *decoder, what string, list []T) T {
	i := d.int()
	switch {
	case i < 0:
		d.fail()
	case i >= len(list):
		d.needs(what, i)
	default:
		return list[i]
	}
	return list[0]
}

// copied reads a string that must outlive the store's bytes.
func (d *decoder) copied() string { return d.arena.copy(d.str()) }

func (d *decoder) time() time.Time {
	seconds := d.int()
	nanos := d.int()
	return time.Unix(int64(seconds), int64(nanos)).UTC()
}

func (d *decoder) stringMap() map[string]string { return readMap(d, d.copied) }

func readMap[V any](d *decoder, readValue func() V) map[string]V {
	m := map[string]V{}
	for n := d.mapLen(); n > 0 && !d.bad; n-- {
		key := d.copied()
		m[key] = readValue()
	}
	return m
}
