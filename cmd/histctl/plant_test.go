package main

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/store"
)

// plant KEY VALUE stores an entry, as another release might. Both are written with Go's escapes.
func plant(ts *testscript.TestScript, _ bool, args []string) {
	unescape := func(text string) []byte {
		text, err := strconv.Unquote(`"` + text + `"`)
		ts.Check(err)
		return []byte(text)
	}
	entry := store.Entry{Key: unescape(args[0]), Value: unescape(args[1])}
	ctx := context.Background()
	s, err := database.Location(cmp.Or(ts.Getenv("HISTCTL_DB"), ts.MkAbs("history.db"))).Open(ctx, database.Create)
	ts.Check(err)
	err = s.Update(ctx, store.All, func(store.Reader) ([]store.Entry, error) { return []store.Entry{entry}, nil })
	ts.Check(errors.Join(err, s.Close()))
}
