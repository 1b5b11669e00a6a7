// Package schema keeps a database's format version, and upgrades older ones.
//
// The version is a decimal number under the key "\x00version", which scans see
// like any other. A back end calls [Prepare] when it opens a database.
package schema

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/histstore/histstore/store"
)

const versionKey = "\x00version"

// A step returns the writes that take a database to the next version.
type step func(store.Reader) ([]store.Entry, error)

// A plan holds at index i the step from version i+1 to version i+2.
type plan []step

// released is every change of format so far.
var released plan

// VersionError reports a database in another format than this program's.
type VersionError struct {
	Found, Supported int
}

// Error names both versions.
func (e *VersionError) Error() string {
	advice := "upgrade histstore"
	if e.Found < e.Supported {
		advice = "open it for writing to upgrade it"
	}
	return fmt.Sprintf("database has format version %d, and this program reads version %d: %s", e.Found, e.Supported, advice)
}

// Check returns a [*VersionError] unless r is in the current format, and a
// [*store.CorruptError] if its version is unreadable. An empty store passes.
func Check(r store.Reader) error { return released.check(r) }

// Prepare brings s to the current format. An empty store is marked with the
// version. An older one is upgraded, one transaction for each version, after a
// call of backup, which may be nil. A newer one is left untouched, with a
// [*VersionError].
//
// Several processes may call Prepare at once: each step takes effect once.
func Prepare(ctx context.Context, s store.Store, backup func(ctx context.Context, version int) error) error {
	return released.prepare(ctx, s, backup)
}

func (p plan) current() int { return len(p) + 1 }

func (p plan) check(r store.Reader) error {
	v, err := p.version(r)
	if err == nil && v != 0 && v != p.current() {
		return &VersionError{Found: v, Supported: p.current()}
	}
	return err
}

func (p plan) prepare(ctx context.Context, s store.Store, backup func(context.Context, int) error) error {
	var v int
	err := s.View(ctx, func(r store.Reader) (err error) {
		v, err = p.version(r)
		return err
	})
	if err == nil && v != 0 && v < p.current() && backup != nil {
		if err := backup(ctx, v); err != nil {
			return fmt.Errorf("back up before upgrading from format version %d: %w", v, err)
		}
	}
	for err == nil && v < p.current() {
		err = s.Update(ctx, store.All, func(r store.Reader) (entries []store.Entry, err error) {
			v, entries, err = p.advance(r)
			return entries, err
		})
	}
	return err
}

// advance returns the next version and the writes that lead to it. It reads
// the version afresh, as another process may have been quicker.
func (p plan) advance(r store.Reader) (int, []store.Entry, error) {
	v, err := p.version(r)
	switch {
	case err != nil || v == p.current():
		return v, nil, err
	case v == 0:
		return p.current(), []store.Entry{mark(p.current())}, nil
	}
	entries, err := p[v-1](r)
	if err != nil {
		return v, nil, fmt.Errorf("upgrade to format version %d: %w", v+1, err)
	}
	return v + 1, append(entries, mark(v+1)), nil
}

func mark(version int) store.Entry {
	return store.Entry{Key: []byte(versionKey), Value: []byte(strconv.Itoa(version))}
}

// version returns 0 for an empty store, and refuses a version beyond the plan.
func (p plan) version(r store.Reader) (int, error) {
	text, err := r.Get([]byte(versionKey))
	if err != nil {
		return 0, err
	}
	if text == nil {
		return 0, requireEmpty(r)
	}
	v, err := strconv.Atoi(string(text))
	if err != nil || v < 1 {
		return 0, &store.CorruptError{Err: fmt.Errorf("format version is %.20q", text)}
	}
	if v > p.current() {
		return 0, &VersionError{Found: v, Supported: p.current()}
	}
	return v, nil
}

func requireEmpty(r store.Reader) error {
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
