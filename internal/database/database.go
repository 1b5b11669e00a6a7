// Package database opens the database that a person names, by path or by URL,
// and finds conversations in it.
//
// It links every back end, so package history must not import it.
package database

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/memory"
	"github.com/histstore/histstore/store/postgres"
)

// Access is what the caller means to do with a database. Unless it says
// otherwise, opening one that does not exist fails with [fs.ErrNotExist].
type Access int

const (
	// Read changes nothing.
	Read Access = iota
	// ReadOrEmpty is Read, and takes a missing database for an empty one.
	ReadOrEmpty
	// Write may change the database.
	Write
	// WriteIfPermitted is Write, or Read for a file that may not be written.
	WriteIfPermitted
	// Create is Write, and creates a missing database when there is first
	// something to store. Input that is refused therefore leaves no file behind.
	Create
	// CreateNow is Create for a process that must also see what others store before it does.
	CreateNow
)

// ErrBadLocation is the error for a location that is neither a path nor a Postgres URL.
var ErrBadLocation = errors.New("a database is a file, or a URL whose scheme is postgres or postgresql")

// MissingError reports that a database file does not exist. It wraps [fs.ErrNotExist].
type MissingError struct{ Path string }

func (e *MissingError) Error() string { return fmt.Sprintf("%s: no such database", e.Path) }

func (*MissingError) Unwrap() error { return fs.ErrNotExist }

// A Location is a file's path or a Postgres URL.
type Location string

// IsPostgres reports whether l is a Postgres URL.
func (l Location) IsPostgres() bool {
	return strings.HasPrefix(string(l), "postgres://") || strings.HasPrefix(string(l), "postgresql://")
}

// String names the database in a message. It never gives a URL, which may hold a password.
func (l Location) String() string {
	if l.IsPostgres() {
		return "the Postgres database"
	}
	return string(l)
}

// CheckPath returns [ErrBadLocation] if l looks like a URL or a connection
// string. Taken for a path, its password would show in messages and on disk.
func (l Location) CheckPath() error {
	if strings.Contains(string(l), "://") || strings.Contains(string(l), "password=") {
		return ErrBadLocation
	}
	return nil
}

// Open opens the database. A file that exists comes back as a [*bolt.Store].
func (l Location) Open(ctx context.Context, access Access) (store.Store, error) {
	readOnly := access == Read || access == ReadOrEmpty
	s, err := l.openExisting(ctx, readOnly)
	missing := errors.Is(err, fs.ErrNotExist)
	forbidden := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
	switch {
	case missing && access == ReadOrEmpty:
		return memory.New(), nil
	case missing && access == Create:
		return newLazyStore(l.create), nil
	case missing && access == CreateNow:
		return l.create(ctx)
	case forbidden && access == WriteIfPermitted:
		return l.Open(ctx, Read)
	case err != nil:
		return nil, err
	}
	return s, nil
}

func (l Location) openExisting(ctx context.Context, readOnly bool) (store.Store, error) {
	if l.IsPostgres() {
		return postgres.Open(ctx, string(l), postgres.Options{MustExist: true})
	}
	if err := l.CheckPath(); err != nil {
		return nil, err
	}
	s, err := bolt.Open(string(l), bolt.Options{ReadOnly: readOnly, MustExist: true})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &MissingError{Path: string(l)}
	}
	return s, err
}

func (l Location) create(ctx context.Context) (store.Store, error) {
	if l.IsPostgres() {
		return postgres.Open(ctx, string(l), postgres.Options{})
	}
	return bolt.Open(string(l), bolt.Options{})
}
