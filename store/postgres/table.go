package postgres

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/histstore/histstore/store"
)

// Values arrive compressed, so the server is told not to try, and to keep them
// in their row while they fit a page.
const createTable = `
CREATE TABLE histstore (
	key      bytea PRIMARY KEY,
	long_key bytea,
	value    bytea NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE histstore ALTER value SET STORAGE EXTERNAL`

const (
	listColumns = `
SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
FROM pg_attribute WHERE attrelid = to_regclass('histstore') AND attnum > 0 AND NOT attisdropped`
	ourColumns = "key bytea, long_key bytea, value bytea"
)

const (
	maxKey = 4096
	// maxIndexed keeps a key within a btree entry, which has about 2,700 bytes.
	maxIndexed = 2048
)

// rowKey returns what stands for key in the index. A long key is cut and ends
// in its hash, and is kept whole in long_key. It still sorts rightly against
// every key but the long ones that start alike.
func rowKey(key []byte) []byte {
	if len(key) <= maxIndexed {
		return key
	}
	sum := sha256.Sum256(key)
	return slices.Concat(key[:maxIndexed], sum[:])
}

// The SQLSTATE codes that we act on.
const (
	uniqueViolation = "23505"
	noSuchDatabase  = "3D000"
	deadlock        = "40P01"
	badName         = "42602"
	noSuchObject    = "42704"
	duplicateObject = "42710"
	duplicateTable  = "42P07"
)

func hasCode(err error, codes ...string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, e.Code)
}

func prepareTable(ctx context.Context, pool *pgxpool.Pool, opts Options) error {
	err := checkTable(ctx, pool)
	switch {
	case hasCode(err, noSuchDatabase):
		return fmt.Errorf("the server has no such database: %w", fs.ErrNotExist)
	case hasCode(err, noSuchObject, badName):
		// The server's message quotes the name, which may be the tail of a password.
		return errors.New("the connection string has a setting that the server does not know")
	case opts.MustExist || !errors.Is(err, fs.ErrNotExist):
		return err
	}
	// Of replicas that start together, one creates the table. The others wait
	// for its commit, and are then told that it exists.
	if _, err := pool.Exec(ctx, createTable); err != nil && !hasCode(err, duplicateTable, duplicateObject, uniqueViolation) {
		return fmt.Errorf("create table histstore: %w", err)
	}
	return checkTable(ctx, pool)
}

func checkTable(ctx context.Context, pool *pgxpool.Pool) error {
	var columns *string
	switch err := pool.QueryRow(ctx, listColumns).Scan(&columns); {
	case err != nil:
		return err
	case columns == nil:
		return fmt.Errorf("no table histstore on the search_path: %w", fs.ErrNotExist)
	case *columns != ourColumns:
		return fmt.Errorf("table histstore has the columns %q: %w", *columns, store.ErrNotDatabase)
	}
	return nil
}
