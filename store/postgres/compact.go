package postgres

import (
	"context"
	"errors"
	"time"
)

// Compact rewrites the table with VACUUM FULL, so that it holds no old version of a row, and
// returns both sizes in bytes. All other calls wait meanwhile, in every process. It fails if an
// older transaction keeps old rows alive. The write-ahead log keeps them until it expires.
func (s *Store) Compact(ctx context.Context) (before, after int64, err error) {
	if err := s.enter(ctx); err != nil {
		return 0, 0, err
	}
	defer s.active.Done()
	before, after, err = s.compact(ctx)
	return before, after, s.wrap(err)
}

func (s *Store) compact(ctx context.Context) (before, after int64, err error) {
	var oldFile, newFile uint32
	var began string // the id of a transaction that is later than every write so far
	err = s.pool.QueryRow(ctx, `SELECT pg_relation_filenode('histstore'), pg_total_relation_size('histstore'),
		(txid_current() % 4294967296)::text`).Scan(&oldFile, &before, &began)
	if err != nil {
		return 0, 0, err
	}
	if err := s.awaitOlder(ctx, began); err != nil {
		return before, 0, err
	}
	// The planner's statistics hold samples of the values, and ANALYZE replaces those.
	if _, err := s.pool.Exec(ctx, "VACUUM (FULL, ANALYZE) histstore"); err != nil {
		return before, 0, err
	}
	// The new file has all rows that were still alive for the transaction relfrozenxid.
	var oldRowsKept bool
	err = s.pool.QueryRow(ctx, `SELECT pg_relation_filenode(oid), pg_total_relation_size(oid), age(relfrozenxid) > age($1::text::xid)
		FROM pg_class WHERE oid = 'histstore'::regclass`, began).Scan(&newFile, &after, &oldRowsKept)
	switch {
	case err != nil:
	case newFile == oldFile: // the server only warns of that
		err = errors.New("VACUUM FULL histstore was skipped: only the table's owner may run it")
	case oldRowsKept:
		err = errors.New("VACUUM FULL histstore kept old rows for an older transaction or a replica; try again when that has ended")
	}
	return before, after, err
}

// awaitOlder gives the transactions that are older than one a few seconds to end.
func (s *Store) awaitOlder(ctx context.Context, xid string) error {
	const patience = 3 * time.Second
	for start := time.Now(); time.Since(start) < patience; time.Sleep(20 * time.Millisecond) {
		var older bool
		err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE age(backend_xid) > age($1::text::xid)
			OR datname = current_database() AND age(backend_xmin) > age($1::text::xid))`, xid).Scan(&older)
		if !older || err != nil {
			return err
		}
	}
	return nil
}
