package encrypted_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/pgtest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/encrypted"
	"github.com/histstore/histstore/store/postgres"
)

var background = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Fatalf("(-want +got):\n%s", d)
	}
}

// wantLocked returns the owner that the error names.
func wantLocked(t *testing.T, err error) string {
	t.Helper()
	locked, is := errors.AsType[*store.KeyError](err)
	if !is || strings.Contains(err.Error(), "damaged") {
		t.Fatalf("got the error %v, want a *store.KeyError", err)
	}
	return locked.Owner
}

func wantDamage(t *testing.T, err error) {
	t.Helper()
	if _, is := errors.AsType[*store.CorruptError](err); !is {
		t.Fatalf("got the error %v, want a *store.CorruptError", err)
	}
}

// A ring has each owner's keys.
type ring map[string][]encrypted.Key

func newRing(owners ...string) ring {
	r := ring{"": {encrypted.NewKey()}}
	for _, owner := range owners {
		r[owner] = []encrypted.Key{encrypted.NewKey()}
	}
	return r
}

func (r ring) keys(_ context.Context, owner string) ([]encrypted.Key, error) { return r[owner], nil }

// then returns the keys of r, and after them the old ones.
func (r ring) then(old ring) ring {
	both := ring{}
	for _, from := range []ring{r, old} {
		for owner, keys := range from {
			both[owner] = append(both[owner], keys...)
		}
	}
	return both
}

func (r ring) open(s store.Store) *history.History {
	return history.New(must(encrypted.Open(background, s, r.keys)))
}

func openFile(t *testing.T, path string) *bolt.Store {
	s := must(bolt.Open(path, bolt.Options{}))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "chat.db") }

func openPostgres(t *testing.T, url string) store.Store {
	s := must(postgres.Open(background, url, postgres.Options{}))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func onBothBackEnds(t *testing.T, test func(*testing.T, store.Store)) {
	t.Run("bolt", func(t *testing.T) { test(t, openFile(t, newPath(t))) })
	t.Run("postgres", func(t *testing.T) { test(t, openPostgres(t, pgtest.URL(t))) })
}

// planted are the places in which fill stores a text, each as PLANTED-place.
var planted = []string{"turn", "title", "label", "metadata", "prompt", "tool", "attachment", "state", "answer", "argument"}

// fill stores a conversation for each owner, under the id of-OWNER.
func fill(t *testing.T, h *history.History, owners ...string) {
	for _, owner := range owners {
		chat := h.Conversation("of-" + owner)
		turn := canonical.User("PLANTED-turn", canonical.Attachment("text/plain", []byte("PLANTED-attachment")))
		turn.Key = "first"
		turn.Metadata = map[string]string{"k": "PLANTED-metadata"}
		labels := canonical.Labels{Owner: owner, Title: "PLANTED-title", Metadata: map[string]string{"PLANTED-label": "v"}}
		must(chat.AppendWith(background, history.AppendOptions{Labels: labels}, turn))
		req := must(chat.Export(background, provider.Anthropic, history.ExportOptions{
			System: "PLANTED-prompt", Tools: []canonical.Tool{{Name: "f", Description: "PLANTED-tool"}},
		}))
		done := must(chat.AppendResponseWith(background, req, strings.NewReader(`{"type":"message","role":"assistant","content":[
			{"type":"text","text":"PLANTED-answer"},{"type":"tool_use","id":"1","name":"f","input":{"a":"PLANTED-argument"}}]}`), history.ResponseOptions{}))
		ok(t, chat.SetState(background, "s", done.Head, []byte("PLANTED-state")))
	}
}

// contents returns all that can be read of each conversation, and checks that the database is sound.
func contents(t *testing.T, h *history.History) map[string]string {
	t.Helper()
	faults, err := h.Verify(background)
	ok(t, errors.Join(append(faults, err)...))
	all := map[string]string{}
	for id, err := range h.IDs(background, "") {
		ok(t, err)
		all[id] = contentsOf(h.Conversation(id))
	}
	return all
}

func contentsOf(chat *history.Conversation) string {
	states, _, err := chat.States(background)
	return fmt.Sprintf("%s %s", must(must(chat.Dump(background)).MarshalJSON()), must(states, err))
}

func entriesOf(s store.Store) map[string]string {
	entries := map[string]string{}
	err := s.View(background, func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) bool {
			entries[string(key)] = string(value)
			return true
		})
	})
	return must(entries, err)
}

func write(t *testing.T, s store.Store, key, value []byte) {
	t.Helper()
	ok(t, s.Update(background, store.All, func(store.Reader) ([]store.Entry, error) {
		return []store.Entry{{Key: key, Value: value}}, nil
	}))
}
