package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/memory"
	"github.com/histstore/histstore/store/postgres"
)

// access is what a command may do to a database.
type access int

const (
	reading access = iota
	changing
	creating // changing, and the database need not exist
)

// A location is a file's path or a Postgres URL.
type location string

func (l location) isPostgres() bool {
	return strings.HasPrefix(string(l), "postgres://") || strings.HasPrefix(string(l), "postgresql://")
}

// String never gives a URL, which may hold a password.
func (l location) String() string {
	if l.isPostgres() {
		return "the Postgres database"
	}
	return string(l)
}

func (l location) open(ctx context.Context, mode access) (store.Store, error) {
	if l.isPostgres() {
		return postgres.Open(ctx, string(l), postgres.Options{MustExist: mode != creating})
	}
	return l.openFile(mode)
}

// checkPath keeps a mistyped URL from becoming a file name, in messages or on disk.
func (l location) checkPath() error {
	if strings.Contains(string(l), "://") || strings.Contains(string(l), "password=") {
		return usagef("a database is a file, or a URL whose scheme is postgres or postgresql")
	}
	return nil
}

func (l location) openFile(mode access) (*bolt.Store, error) {
	if err := l.checkPath(); err != nil {
		return nil, err
	}
	s, err := bolt.Open(string(l), bolt.Options{ReadOnly: mode == reading, MustExist: mode != creating})
	if mode != creating && errors.Is(err, fs.ErrNotExist) {
		err = missingError{l}
	}
	return s, err
}

type missingError struct{ location }

func (e missingError) Error() string {
	return fmt.Sprintf("%s: no such database; name one with --db, or make one with import", e.location)
}

func (missingError) Unwrap() error { return fs.ErrNotExist }

func (a *app) location() location {
	return location(cmp.Or(a.db, os.Getenv("HISTCTL_DB"), "history.db"))
}

// open opens the command's database, as --owner sees it. It is closed when the command ends.
func (a *app) open(ctx context.Context, mode access) (*history.History, error) {
	return a.openAt(ctx, a.location(), mode)
}

func (a *app) openAt(ctx context.Context, l location, mode access) (*history.History, error) {
	s, err := l.open(ctx, min(mode, changing))
	if mode == creating && errors.Is(err, fs.ErrNotExist) {
		s, err = &unborn{location: l, current: memory.New()}, nil
	}
	if err != nil {
		return nil, err
	}
	return a.history(s), nil
}

func (a *app) history(s store.Store) *history.History {
	h := history.New(s)
	if a.opened = append(a.opened, h.Close); a.owner != "" {
		return h.ForOwner(a.owner)
	}
	return h
}

func (a *app) close() (err error) {
	for _, closeOne := range a.opened {
		err = errors.Join(err, closeOne())
	}
	return err
}
