package postgres

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
)

// A reader is one caller's use of a transaction.
type reader struct {
	ctx context.Context
	tx  *tx
}

func (r reader) Get(key []byte) ([]byte, error) {
	stored, ok := r.tx.known[string(key)]
	if !ok {
		err := r.tx.send(r.ctx, func(b *pgx.Batch) {
			b.Queue("SELECT (SELECT value FROM histstore WHERE key = $1::bytea)", rowKey(key)).
				QueryRow(func(row pgx.Row) error { return row.Scan(&stored) })
		})
		if err != nil {
			return nil, err
		}
	}
	if stored == nil {
		return nil, nil
	}
	return checksum.Verify(key, stored)
}

// queueGets makes the values of keys known.
func (t *tx) queueGets(b *pgx.Batch, keys [][]byte) {
	indexed := make([][]byte, len(keys))
	for i, key := range keys {
		indexed[i] = rowKey(key)
	}
	b.Queue("SELECT coalesce(long_key, key), value FROM histstore WHERE key = ANY($1::bytea[])", indexed).Query(func(rows pgx.Rows) error {
		for _, key := range keys {
			t.known[string(key)] = nil
		}
		var key, value []byte
		_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
			t.known[string(key)] = value
			return nil
		})
		return err
	})
}

// A scan asks for a page at a time, as its caller may stop at any entry and
// the rest of that page is then read in vain. Pages grow while it goes on.
const (
	firstPage    = 64
	pageGrowth   = 4
	maxPageBytes = 4 << 20 // judged by the page before
	maxPage      = 8192
)

func (r reader) Scan(keys store.Range, fn func(key, value []byte) bool) error {
	s := scan{Range: keys, fn: fn}
	if s.From == nil {
		s.From = []byte{} // not NULL
	}
	if s.To == nil {
		s.To = pastAllKeys
	}
	for size := firstPage; ; size = s.nextPage() {
		if keys.Limit > 0 {
			size = min(size, keys.Limit-s.visited)
		}
		longFrom := len(s.From) > maxIndexed
		longTo := keys.To != nil && len(s.To) > maxIndexed
		s.exact = s.sawLongKey || longFrom || longTo
		s.pageRows = 0
		s.pageBytes = 0
		err := r.tx.send(r.ctx, func(b *pgx.Batch) {
			r.tx.queueWrites(b) // earlier updates of the group
			s.queue(b, size)
		})
		switch {
		case err != nil:
			return err
		case s.stopped:
			return s.damage
		case s.sawLongKey && !s.exact: // read the rest again, sorted by whole keys
		case s.pageRows < size || s.visited == keys.Limit:
			return nil
		}
		s.advance()
	}
}

var pastAllKeys = bytes.Repeat([]byte{0xFF}, maxKey+1)

type scan struct {
	store.Range // what is left
	fn          func(key, value []byte) bool

	exact      bool // sort by whole keys, which the index cannot do: see rowKey
	sawLongKey bool
	stopped    bool
	damage     error

	visited, pageRows, pageBytes int
	last                         []byte
	block                        []byte // keep puts its next copies in the spare capacity
}

func (s *scan) queue(b *pgx.Batch, size int) {
	value := "value"
	if s.KeysOnly {
		value = "NULL::bytea"
	}
	query := `SELECT key, ` + value + ` FROM histstore WHERE key >= $1::bytea AND key < $2::bytea ORDER BY key`
	args := []any{s.From, s.To, size}
	if s.exact {
		query = `SELECT coalesce(long_key, key) AS whole, ` + value + ` FROM histstore
			WHERE coalesce(long_key, key) >= $1::bytea AND coalesce(long_key, key) < $2::bytea AND key >= $4::bytea AND key < $5::bytea ORDER BY whole`
		args = append(args, s.From[:min(len(s.From), maxIndexed)], slices.Concat(s.To[:min(len(s.To), maxIndexed)], pastAllKeys))
	}
	if s.Reverse {
		query += " DESC"
	}
	b.Queue(query+" LIMIT $3::int", args...).Query(s.visit)
}

// visit hands rows to fn as they arrive, so no page is ever held whole.
func (s *scan) visit(rows pgx.Rows) error {
	var rawKey, rawValue pgtype.DriverBytes
	columns := []any{&rawKey, &rawValue}
	for !s.stopped && rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if len(rawKey) > maxIndexed && !s.exact {
			s.sawLongKey = true
			return nil
		}
		s.last = s.keep(rawKey)
		s.visited++
		s.pageRows++
		s.pageBytes += len(rawKey) + len(rawValue)
		var value []byte
		if !s.KeysOnly {
			value, s.damage = checksum.Verify(s.last, s.keep(rawValue))
		}
		s.stopped = s.damage != nil || !s.fn(s.last, value)
	}
	return nil
}

// keep copies bytes that the driver will reuse. Blocks spare an allocation for
// each, and are collected as soon as fn holds nothing of them.
func (s *scan) keep(b []byte) []byte {
	const maxBlock = 256 << 10
	if len(b) > cap(s.block)-len(s.block) {
		s.block = make([]byte, 0, max(len(b), min(4*cap(s.block), maxBlock)))
	}
	start := len(s.block)
	s.block = append(s.block, b...)
	return slices.Clip(s.block[start:])
}

// advance takes what was visited out of the range.
func (s *scan) advance() {
	switch {
	case s.last == nil:
	case s.Reverse:
		s.To = s.last
	default:
		s.From = append(s.last, 0) // a copy, as last is clipped
	}
}

func (s *scan) nextPage() int {
	if s.pageRows == 0 {
		return firstPage
	}
	rowBytes := 1 + s.pageBytes/s.pageRows
	return max(1, min(pageGrowth*s.pageRows, maxPageBytes/rowBytes, maxPage))
}
