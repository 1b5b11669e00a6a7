// Package schema checks a database's format version, for back ends.
//
// The version is a decimal number under the key "\x00version", which scans see
// like any other. A back end calls [Prepare] when it opens a database. A database
// keeps its version until History.Upgrade in package history raises it.
package schema

import (
	"context"
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// VersionError reports a database whose format version is newer than this program's,
// or is too old for what was asked of it.
type VersionError struct {
	Found, Supported int
}

// Error names both versions, and what to do.
func (e *VersionError) Error() string {
	if e.Found < e.Supported {
		return fmt.Sprintf("database has format version %d, and this needs version %d: run histctl upgrade", e.Found, e.Supported)
	}
	return fmt.Sprintf("database has format version %d, and this program reads up to version %d: upgrade histstore", e.Found, e.Supported)
}

// Check returns nil if this program can read and write r, as it can an empty store and
// every version up to its own. It returns a [*VersionError] for a newer version, a
// [*store.NewerError] if the database requires a feature of a later release, and a
// [*store.CorruptError] if the version is unreadable.
func Check(r store.Reader) error {
	_, err := check(r)
	return err
}

// Prepare marks an empty store with the current version. Any other is only checked,
// as by [Check], and is left untouched. Several processes may call Prepare at once.
//
// As Prepare upgrades nothing, it never calls backup, which may be nil.
func Prepare(ctx context.Context, s store.Store, backup func(ctx context.Context, version int) error) error {
	var empty bool
	err := s.View(ctx, func(r store.Reader) (err error) {
		empty, err = check(r)
		return err
	})
	if err != nil || !empty {
		return err
	}
	return s.Update(ctx, store.All, func(r store.Reader) ([]store.Entry, error) {
		stillEmpty, err := check(r) // another process may have been quicker
		if err != nil || !stillEmpty {
			return nil, err
		}
		return []store.Entry{record.VersionEntry(record.CurrentVersion)}, nil
	})
}

func check(r store.Reader) (empty bool, err error) {
	version, err := record.ReadVersion(r)
	switch {
	case err != nil:
		return false, err
	case version == 0:
		return true, checkEmpty(r)
	case version > record.CurrentVersion:
		return false, &VersionError{Found: version, Supported: record.CurrentVersion}
	case version == record.Version1:
		return false, nil
	}
	features, err := r.Get([]byte(record.RequiresKey))
	if len(features) > 0 && string(features) != record.Encryption {
		return false, &store.NewerError{Err: fmt.Errorf("it requires %.100q", features)}
	}
	return false, err
}

func checkEmpty(r store.Reader) error {
	empty := true
	err := r.Scan(store.Range{Limit: 1}, func(_, _ []byte) bool {
		empty = false
		return false
	})
	if err == nil && !empty {
		return &store.CorruptError{Err: errors.New("format version is missing")}
	}
	return err
}
