package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

var errWholeDatabase = usagef("this command is about the whole database, and takes no --owner")

func (a *app) location() database.Location {
	return database.Location(cmp.Or(a.db, os.Getenv("HISTCTL_DB"), "history.db"))
}

// open opens the command's database, as --owner sees it.
func (a *app) open(ctx context.Context, access database.Access) (*history.History, error) {
	return a.openAt(ctx, a.location(), access)
}

// openAt is open for another database.
func (a *app) openAt(ctx context.Context, l database.Location, access database.Access) (*history.History, error) {
	s, err := a.openStore(ctx, l, access)
	if err != nil {
		return nil, err
	}
	return a.history(ctx, l, s)
}

// openStore opens a database, which is closed when the command ends.
func (a *app) openStore(ctx context.Context, l database.Location, access database.Access) (store.Store, error) {
	s, err := l.Open(ctx, access)
	if _, missing := errors.AsType[*database.MissingError](err); missing {
		return nil, fmt.Errorf("%w; name one with --db, or make one with import", err)
	}
	if err != nil {
		return nil, err
	}
	a.opened = append(a.opened, s)
	return s, nil
}

// history returns the conversations in s, the database at l, that --owner sees.
func (a *app) history(ctx context.Context, l database.Location, s store.Store) (*history.History, error) {
	keys, err := a.keys()
	if err != nil {
		return nil, err
	}
	unlocked, err := database.Unlock(ctx, s, keys)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l, a.withKeyHint(err))
	}
	if keys != nil {
		if err := database.CheckFinished(ctx, s); err != nil {
			a.warn(fmt.Errorf("%s: %w", l, err))
		}
	}
	return a.forOwner(history.New(unlocked)), nil
}

// openEvenIfPlain is openAt for the commands that must work before rekey can. It uses no key for a plain database.
func (a *app) openEvenIfPlain(ctx context.Context, l database.Location, access database.Access) (*history.History, error) {
	s, err := a.openStore(ctx, l, access)
	if err != nil {
		return nil, err
	}
	if database.CheckPlain(ctx, s) == nil {
		return history.New(s), nil
	}
	return a.history(ctx, l, s)
}

func (a *app) forOwner(h *history.History) *history.History {
	if a.owner != "" {
		return h.ForOwner(a.owner)
	}
	return h
}

// checkFile fails unless the database is a file. instead is what to use for Postgres.
func (a *app) checkFile(instead string) error {
	if a.owner != "" {
		return errWholeDatabase
	}
	if a.location().IsPostgres() {
		return usagef("this command is for a database in a file; for Postgres, use %s", instead)
	}
	return nil
}

// openFile opens the database for a command that is about the file itself, which must exist.
func (a *app) openFile(ctx context.Context, access database.Access, instead string) (*bolt.Store, error) {
	if err := a.checkFile(instead); err != nil {
		return nil, err
	}
	s, err := a.openStore(ctx, a.location(), access)
	if err != nil {
		return nil, err
	}
	return s.(*bolt.Store), nil
}

func (a *app) close() (err error) {
	for _, s := range a.opened {
		err = errors.Join(err, s.Close())
	}
	a.opened = nil
	return err
}

func writeUnless(readOnly bool) database.Access {
	if readOnly {
		return database.Read
	}
	return database.Write
}
