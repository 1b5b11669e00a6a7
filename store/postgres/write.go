package postgres

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
)

const (
	deleteKeys = `DELETE FROM histstore WHERE key = ANY($1::bytea[])`
	putRows    = `INSERT INTO histstore (key, long_key, value) SELECT * FROM unnest($1::bytea[], $2::bytea[], $3::bytea[])
		ON CONFLICT (key) DO UPDATE SET value = excluded.value`

	// maxStatement keeps a statement far below the server's limit of 1 GB.
	maxStatement = 8 << 20
)

// stage copies entries into the transaction, all or none. Later reads see them.
func (t *tx) stage(entries []store.Entry) error {
	for _, e := range entries {
		if len(e.Key) == 0 || len(e.Key) > maxKey {
			return fmt.Errorf("a key has %d bytes: it must have 1 to %d", len(e.Key), maxKey)
		}
	}
	for _, e := range entries {
		var stored []byte
		if e.Value != nil {
			stored = checksum.Append(make([]byte, 0, len(e.Value)+checksum.Size), e.Key, e.Value)
		}
		key := string(e.Key)
		t.known[key], t.pending[key] = stored, stored
	}
	return nil
}

// queueWrites adds the pending writes to b, as a few statements over arrays.
func (t *tx) queueWrites(b *pgx.Batch) {
	var deleted, keys, longKeys, values [][]byte
	size := 0
	flush := func() {
		if deleted != nil {
			b.Queue(deleteKeys, deleted)
		}
		if keys != nil {
			b.Queue(putRows, keys, longKeys, values)
		}
		deleted, keys, longKeys, values, size = nil, nil, nil, nil, 0
	}
	// In key order, which keeps a conversation's rows together on disk.
	for _, name := range slices.Sorted(maps.Keys(t.pending)) {
		key, value := []byte(name), t.pending[name]
		var long []byte
		if len(key) > maxIndexed {
			long = key
		}
		if value == nil {
			deleted = append(deleted, rowKey(key))
		} else {
			keys, longKeys, values = append(keys, rowKey(key)), append(longKeys, long), append(values, value)
		}
		if size += len(key) + len(value); size > maxStatement {
			flush()
		}
	}
	flush()
	clear(t.pending)
}

func (t *tx) commit(ctx context.Context) error {
	return t.send(ctx, func(b *pgx.Batch) {
		t.queueWrites(b)
		b.Queue("COMMIT")
	})
}
