package postgres

import (
	"context"
	"errors"
)

const measureTable = `SELECT pg_relation_filenode('histstore'), pg_total_relation_size('histstore')`

// Compact rewrites the table with VACUUM FULL, so that it holds no old version of a row that
// no transaction needs, and returns both sizes in bytes. All other calls wait meanwhile,
// in every process. The write-ahead log keeps old rows until it expires.
func (s *Store) Compact(ctx context.Context) (before, after int64, err error) {
	if err := s.enter(ctx); err != nil {
		return 0, 0, err
	}
	defer s.active.Done()
	var oldFile, newFile uint32
	err = s.pool.QueryRow(ctx, measureTable).Scan(&oldFile, &before)
	if err == nil {
		_, err = s.pool.Exec(ctx, "VACUUM FULL histstore")
	}
	if err == nil {
		err = s.pool.QueryRow(ctx, measureTable).Scan(&newFile, &after)
	}
	if err == nil && newFile == oldFile { // the server only warns of that
		err = errors.New("VACUUM FULL histstore was skipped: only the table's owner may run it")
	}
	return before, after, s.wrap(err)
}
