package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/keyfile"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/encrypted"
)

func (a *app) keyPath() string { return cmp.Or(a.keyFile, os.Getenv("HISTCTL_KEY_FILE")) }

// keys returns nil if no key file is named. The file is read once, as it may be a pipe.
func (a *app) keys() (_ encrypted.Keys, err error) {
	if a.keysRead == nil && a.keyPath() != "" {
		a.keysRead, err = encrypted.ReadKeyFile(a.keyPath())
	}
	return a.keysRead, err
}

func (a *app) keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen FILE",
		Short: "Make a key to encrypt a database with",
		Long: `Write a new key to FILE, which must not exist and which only you can read.

A database that is created with --key-file FILE is encrypted; rekey encrypts one
that exists. Without the file nothing can be read, so keep a copy of it, apart
from the backups.

With --owner, a key for that owner is added to FILE. Deleting its line erases
the conversations that have always been under it, in backups too.`,
		Example: `  histctl keygen chat.key
  histctl keygen chat.key --owner ann`,
		Args: operands("FILE"),
		RunE: a.run(func(_ context.Context, args []string) error { return a.keygen(args[0]) }),
	}
}

func (a *app) keygen(path string) error {
	if path == "-" {
		return usagef("the key must go to a file")
	}
	if _, err := os.Lstat(path); a.owner == "" || errors.Is(err, fs.ErrNotExist) {
		if err := keyfile.Create(path, encrypted.NewKey()); err != nil {
			return err
		}
		a.linef("%s: has a new key for the database", path)
	}
	if a.owner == "" {
		return nil
	}
	if err := keyfile.Add(path, encrypted.NewKey(), a.owner); err != nil {
		return err
	}
	a.linef("%s: has a new key for %q", path, a.owner)
	a.notef("it is for new conversations; rekey moves the owner's others to it")
	return nil
}

// rekeyedJSON is what rekey --json prints.
type rekeyedJSON struct {
	Conversations int `json:"conversations"`
}

func (a *app) rekeyCommand() *cobra.Command {
	var newPath string
	cmd := &cobra.Command{
		Use:   "rekey --new-key-file FILE",
		Short: "Change the keys of a database, or encrypt a plain one",
		Long: `Put the database under the keys in FILE. --key-file names its present keys,
unless it is plain. A change of keys rewrites no turns.

It works one conversation at a time. If it is stopped nothing is lost, and the
same command does the rest: keep both files until then. Last it compacts the
database, so that nothing plain stays in it. Older backups stay as they are.`,
		Example: `  histctl keygen chat.key && histctl rekey --new-key-file chat.key
  histctl keygen new.key && histctl rekey --key-file chat.key --new-key-file new.key`,
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(func(ctx context.Context, _ []string) error { return a.rekey(ctx, newPath) }),
	}
	cmd.Flags().StringVar(&newPath, "new-key-file", "", "the `FILE` with the new keys, from keygen")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) rekey(ctx context.Context, newPath string) error {
	if newPath == "" {
		return usagef("missing --new-key-file")
	}
	if a.owner != "" {
		return errWholeDatabase
	}
	keys, err := a.newAndOldKeys(newPath)
	if err != nil {
		return err
	}
	s, err := a.openStore(ctx, a.location(), database.Write)
	if err != nil {
		return err
	}
	changed, err := encrypted.Rekey(ctx, s, keys)
	if err != nil && changed == 0 {
		return a.withKeyHint(err)
	}
	if a.json {
		return errors.Join(err, a.printJSON(rekeyedJSON{changed}))
	}
	a.linef("%s: put %s under the keys in %s", a.location(), words.Count(changed, "conversation"), newPath)
	return err
}

// newAndOldKeys returns the keys of both files, the new ones first. An owner who has a key
// must keep one, or destroying it would no longer erase that owner.
func (a *app) newAndOldKeys(newPath string) (encrypted.Keys, error) {
	next, err := keyfile.Read[encrypted.Key](newPath)
	if err != nil {
		return nil, err
	}
	var old keyfile.File[encrypted.Key]
	if a.keyPath() != "" {
		old, err = keyfile.Read[encrypted.Key](a.keyPath())
		if err != nil {
			return nil, err
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(old)) {
		if len(next[owner]) == 0 {
			return nil, fmt.Errorf("%s has no key for %q, who has one in %s; copy that line, or add a new key with keygen --owner", newPath, owner, a.keyPath())
		}
	}
	return func(_ context.Context, owner string) ([]encrypted.Key, error) {
		return slices.Concat(next.For(owner), old.For(owner)), nil
	}, nil
}

// withKeyHint says which file a key that does not fit the database came from, or how to name one.
func (a *app) withKeyHint(err error) error {
	locked, ok := errors.AsType[*store.KeyError](err)
	switch {
	case !ok || locked.Conversation != "":
		return err
	case a.keyPath() == "":
		return fmt.Errorf("%w; name its key file with --key-file or $HISTCTL_KEY_FILE", err)
	}
	return fmt.Errorf("%w (the key file is %s)", err, a.keyPath())
}
