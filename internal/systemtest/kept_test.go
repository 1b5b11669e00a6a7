package systemtest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/internal/server"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/encrypted"
)

// The kept databases hold every kind of record that release 1.1.0 writes, and all three have the
// same conversations. Every later release must open them whole, so they are never written again.
const (
	keptPlain     = "plain.db"
	keptEncrypted = "encrypted.db" // ann has a key of her own, and bo has the database's
	// keptInterrupted is half encrypted, as a stopped rekey leaves it. It has a journal, as a crash leaves one.
	keptInterrupted = "interrupted.db"

	keptKeys = "test.keys"
	keptDump = "canonical.jsonl"
)

var keptDigests = map[string]string{
	keptPlain:       "1403911bc3400bf59c3c0c0ad471a59d2a007275bf65caf914f029532b5501c5",
	keptEncrypted:   "3a208e56c4b33eff00297a4fa5e87b53cbd3481a0e0731e85b3bee6bc856ebef",
	keptInterrupted: "66dfe6bbac15548487d9e054024ceecfab448b3a96bb2df2de2d9ee3e3c3a651",
	keptKeys:        "2eca6f500aa1d92e73fec6a2bc88725f3a8df4905fd456a199d58957c7530a5c",
	keptDump:        "b7a3f92b02c3ec2d3eb4a35699a79d03c3c05f26de8f54ac33ef8cac47f4d46f",

	// The tests of histctl open this earlier one.
	"../encrypted.db":   "18bf48fd37806f9e8932b4201e402737391ff67d0e54eafde74bc9b3edc27dd5",
	"../encrypted.keys": "333c7ec362afdf161c127a0609c100578562ae2df04163a1542406dca5f8e0f8",
}

func keptPath(name string) string {
	return filepath.Join(projectRoot, "testdata", "v2", "release-1.1", name)
}

func keptFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(keptPath(name))
	must(t, err)
	return data
}

func eachKept(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range []string{keptPlain, keptEncrypted, keptInterrupted} {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

// openKeptFile opens a copy of a kept database, with no key.
func openKeptFile(t *testing.T, name string) *bolt.Store {
	t.Helper()
	file, err := bolt.Open(writeImage(t, keptFile(t, name)), bolt.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return file
}

func readKeptKeys(t *testing.T) encrypted.Keys {
	t.Helper()
	keys, err := encrypted.ReadKeyFile(keptPath(keptKeys))
	must(t, err)
	return keys
}

// openKeptStore opens a copy of a kept database, whose file must be sound, with its keys.
func openKeptStore(t *testing.T, name string) store.Store {
	t.Helper()
	file := openKeptFile(t, name)
	faults, err := file.Verify(t.Context())
	must(t, errors.Join(append(faults, err)...))
	if name == keptPlain {
		return file
	}
	sealed, err := encrypted.Open(t.Context(), file, readKeptKeys(t))
	must(t, err)
	return sealed
}

func openKept(t *testing.T, name string) *history.History {
	t.Helper()
	return history.New(openKeptStore(t, name))
}

func TestKeptFilesAreUnchanged(t *testing.T) {
	for name, want := range keptDigests {
		if digest := fmt.Sprintf("%x", sha256.Sum256(keptFile(t, name))); digest != want {
			t.Errorf("%s has been changed: its SHA-256 is %s", name, digest)
		}
	}
}

func TestKeptGoesOn(t *testing.T) {
	eachKept(t, func(t *testing.T, name string) {
		h := openKept(t, name)
		ctx := t.Context()
		app := h.ForOwner("ann").Conversation("app")

		arrived := canonical.User("Is it raining in Oslo? My PIN is 4242.")
		arrived.Key = "q1"
		retried, err := app.Append(ctx, arrived)
		must(t, err)
		answered, err := app.Append(ctx, canonical.Result("open", "Rain."))
		must(t, err)
		overflowed, err := h.Conversation("wide").Append(ctx, canonical.Result("c7", "A."), canonical.Result("old", "B."))
		must(t, err)
		child, err := app.StartSubAgent(ctx, "toolu_01A", canonical.Labels{})
		must(t, err)
		started, err := child.Info(ctx)
		must(t, err)
		notes, err := app.Note(ctx, 3, map[string]string{"feedback": "bad"})
		must(t, err)
		first, err := h.ForOwner("bo").Conversation("empty").Append(ctx, canonical.User("Hello."))
		must(t, err)

		for what, holds := range map[string]bool{
			"the digest of a redacted turn":   retried.Duplicate,
			"the call in the header":          answered.Turns[0].Blocks[0].ID != "",
			"a latest call in the overflow":   overflowed.Turns[0].Blocks[0].ID != "",
			"an earlier call in the overflow": overflowed.Turns[1].Blocks[0].ID != "",
			"the sub-agent of a call":         started.Turns == 2,
			"a note":                          notes["trace"] == "t-1",
			"the empty conversation":          first.Head.Seq == 1,
		} {
			if !holds {
				t.Errorf("%s is lost", what)
			}
		}
		wantVerified(t, h)
	})
}

func TestKeptForgets(t *testing.T) {
	eachKept(t, func(t *testing.T, name string) {
		h := openKept(t, name)
		_, err := h.Redact(t.Context(), history.RedactOptions{Text: "Oslo"})
		must(t, err)
		wantVerified(t, h)
		for id, whole := range dumpAll(t, h) {
			if strings.Contains(asJSON(t, whole), "Oslo") {
				t.Errorf("%s still has the redacted text", id)
			}
		}

		deleted, err := h.Conversation("app").DeleteWith(t.Context(), history.DeleteOptions{SubAgents: true})
		must(t, err)
		wantSame(t, 3, len(deleted.IDs))
		wantVerified(t, h)
	})
}

// The draft was saved in the first seconds of a bubble's clock, so keeping it takes no real time.
func TestKeptDraftCanBeKept(t *testing.T) {
	eachKept(t, func(t *testing.T, name string) {
		synctest.Test(t, func(t *testing.T) {
			h := openKept(t, name)
			turn, err := h.Conversation("draft").KeepDraft(t.Context())
			must(t, err)
			wantSame(t, "Let me look.", turn.Text())
			wantVerified(t, h)
		})
	})
}

func TestKeptServerGoesOn(t *testing.T) {
	t.Setenv("UPSTREAM_KEY", modeltest.Key)
	eachKept(t, func(t *testing.T, name string) {
		h := openKept(t, name)
		model := modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "Again."} })
		s := newServer(t, h, server.Upstream{
			Models: []string{"*"}, Format: provider.Anthropic, URL: model.URLFor(provider.Anthropic), KeyEnv: "UPSTREAM_KEY",
		})
		respond := func(input, idempotencyKey string) {
			body := fmt.Sprintf(`{"model":"claude-opus-5-5","conversation":"served","input":%q}`, input)
			req := newServerRequest(http.MethodPost, "/v1/responses", body)
			req.Header.Set("Idempotency-Key", idempotencyKey)
			wantSame(t, http.StatusOK, serve(s, req).Code)
		}

		respond("Hello.", "first") // this one has its answer already
		wantSame(t, 0, len(model.Requests()))

		before := len(dumpAll(t, h)["served"].Turns)
		respond("Fail.", "") // its input is stored already, so only the answer is new
		wantSame(t, before+1, len(dumpAll(t, h)["served"].Turns))
		wantVerified(t, h)
	})
}

// Rekey encrypts the plain one, finishes the interrupted one, and rotates the keys of all.
func TestKeptTakesNewKeys(t *testing.T) {
	oldKeys := readKeptKeys(t)
	bothKeys := func(ctx context.Context, owner string) ([]encrypted.Key, error) {
		newer, _ := testKeys(ctx, owner)
		older, err := oldKeys(ctx, owner)
		return append(newer, older...), err
	}
	eachKept(t, func(t *testing.T, name string) {
		file := openKeptFile(t, name)
		_, err := encrypted.Rekey(t.Context(), file, bothKeys)
		must(t, err)
		sealed, err := encrypted.Open(t.Context(), file, testKeys)
		must(t, err)
		wantVerified(t, history.New(sealed))
		wantKeptDump(t, history.New(sealed))
	})
}

func TestKeptOwnerHasHerOwnKey(t *testing.T) {
	keys := readKeptKeys(t)
	databaseKey := func(ctx context.Context, _ string) ([]encrypted.Key, error) { return keys(ctx, "") }
	sealed, err := encrypted.Open(t.Context(), openKeptFile(t, keptEncrypted), databaseKey)
	must(t, err)
	h := history.New(sealed)

	_, err = h.ForOwner("bo").Conversation("settings").Dump(t.Context())
	must(t, err)
	_, err = h.ForOwner("ann").Conversation("app").Dump(t.Context())
	if _, locked := errors.AsType[*store.KeyError](err); !locked {
		t.Errorf("without ann's key, reading her conversation gives %v", err)
	}
}
