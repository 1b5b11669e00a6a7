package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/encrypted"
	"github.com/histstore/histstore/store/postgres"
)

// encryptedAtMost is how much longer work may take with encryption.
const encryptedAtMost = 1.15

// A backEnd makes a new database, and a function that removes it.
type backEnd func() (s store.Store, remove func())

func (r *run) encryption() {
	r.encryptionOn("bbolt", func() (store.Store, func()) {
		path := r.path()
		return must(bolt.Open(path, bolt.Options{})), func() { check(os.Remove(path)) }
	})
	if r.hasPostgres() {
		r.encryptionOn("Postgres", func() (store.Store, func()) {
			address, drop := r.newSchema()
			return must(postgres.Open(ctx, address, postgres.Options{})), drop
		})
	}
}

// open returns a new database, and a function that closes and removes it.
func (b backEnd) open(encrypt bool) (*history.History, func()) {
	s, remove := b()
	if encrypt {
		keys := []encrypted.Key{encrypted.NewKey()}
		s = must(encrypted.Open(ctx, s, func(context.Context, string) ([]encrypted.Key, error) { return keys, nil }))
	}
	h := uncached(history.New(s))
	return h, func() {
		check(h.Close())
		remove()
	}
}

func (r *run) encryptionOn(name string, b backEnd) {
	for _, exchanges := range []int{10, 1000} {
		r.encryptedExport(name, b, workload(r.scaled(exchanges), 1))
	}
	for _, load := range appendLoads {
		exchanges := workload(max(r.scaled(load.exchanges), load.writers), 2)
		appending := func(encrypt bool) func() time.Duration {
			return func() time.Duration {
				h, done := b.open(encrypt)
				defer done()
				return inParallel(load.writers, exchanges, appendTo(h))
			}
		}
		work := fmt.Sprintf("%s: durable append of %d exchanges, writers: %d", name, len(exchanges), load.writers)
		r.compare(work, 15,
			contender{name: "plain (baseline)", round: appending(false)},
			contender{"encrypted", appending(true), target{atMost: encryptedAtMost}})
	}
}

func (r *run) encryptedExport(name string, b backEnd, exchanges []exchange) {
	var chats []*history.Conversation
	for _, encrypt := range []bool{false, true} {
		h, done := b.open(encrypt)
		defer done()
		inParallel(1, exchanges, appendTo(h))
		chats = append(chats, h.Conversation(conversationID(0)))
	}
	exporting := func(chat *history.Conversation) func() time.Duration {
		return warm(func() { exportOf(chat, provider.OpenAIChat) })
	}
	if len(exportOf(chats[0], provider.OpenAIChat)) != len(exportOf(chats[1], provider.OpenAIChat)) { // only the ids differ
		check(errors.New("the encrypted export is not the plain one"))
	}
	r.compare(fmt.Sprintf("%s: load and export %d exchanges", name, len(exchanges)), 31,
		contender{name: "plain (baseline)", round: exporting(chats[0])},
		contender{"encrypted", exporting(chats[1]), target{atMost: encryptedAtMost}})
}
