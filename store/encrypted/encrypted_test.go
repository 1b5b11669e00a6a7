package encrypted_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/pgtest"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/encrypted"
	"github.com/histstore/histstore/store/memory"
	"github.com/histstore/histstore/store/storetest"
)

func TestContract(t *testing.T) {
	for name, open := range map[string]func(*testing.T) store.Store{
		"memory":   func(*testing.T) store.Store { return memory.New() },
		"bolt":     func(t *testing.T) store.Store { return openFile(t, newPath(t)) },
		"postgres": func(t *testing.T) store.Store { return openPostgres(t, pgtest.URL(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) store.Store { return must(encrypted.Open(background, open(t), newRing().keys)) })
		})
	}
}

// traces returns what of fill's conversations some bytes give away: its texts, and the hashes that plain keys have.
func traces(t *testing.T, stored []byte) (found []string) {
	for _, place := range planted {
		if bytes.Contains(stored, []byte("PLANTED-"+place)) {
			found = append(found, place)
		}
	}
	plain := memory.New()
	fill(t, history.New(plain), "")
	for key := range entriesOf(plain) {
		_, table, hash := record.SplitKey([]byte(key))
		if (table == record.Attachments || table == record.Blobs) && bytes.Contains(stored, hash[:8]) {
			found = append(found, fmt.Sprintf("a hash in table %c", table))
		}
	}
	return found
}

// allTraces counts the planted texts, an attachment, and the three blobs of a setup.
var allTraces = len(planted) + 4

func TestNothingPlantedIsInTheFile(t *testing.T) {
	plain, sealed := newPath(t), newPath(t)
	fill(t, history.New(openFile(t, plain)), "", "ann")
	equal(t, len(traces(t, must(os.ReadFile(plain)))), allTraces)

	h := newRing("ann").open(openFile(t, sealed))
	fill(t, h, "", "ann")
	equal(t, traces(t, must(os.ReadFile(sealed))), nil)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("PLANTED-attachment")))
	equal(t, string(must(h.Conversation("of-ann").Attachment(background, hash))), "PLANTED-attachment")
	equal(t, len(contents(t, h)), 2)
}

func TestNothingPlantedIsInPostgres(t *testing.T) {
	s := openPostgres(t, pgtest.URL(t))
	fill(t, newRing("ann").open(s), "", "ann")
	equal(t, traces(t, fmt.Append(nil, entriesOf(s))), nil)
}

// Whatever two conversations have alike in the long keys that the store makes, someone could guess.
func TestEqualContentHasUnequalKeys(t *testing.T) {
	var calls []canonical.Block
	for i := range 300 { // more than a header holds
		calls = append(calls, canonical.Call(fmt.Sprint(i), "f", "{}"))
	}
	shared := func(h *history.History, s store.Store) (n int) {
		fill(t, h, "ann", "bo")
		for _, id := range []string{"of-ann", "of-bo"} {
			must(h.Conversation(id).Append(background, canonical.Assistant("", calls...)))
			done := must(h.Conversation(id).Append(background, canonical.Result("7", "Done.")))
			equal(t, done.Turns[0].Blocks[0].ID != "", true)
		}
		equal(t, len(contents(t, h)), 2)
		entries := entriesOf(s)
		for key := range entries {
			name, isAnns := strings.CutPrefix(key, "of-ann\x00")
			if _, alike := entries["of-bo\x00"+name]; isAnns && alike && len(name) > 8 && name[0] != record.Turns {
				n++
			}
		}
		return n
	}
	plain, sealed := memory.New(), memory.New()
	equal(t, shared(history.New(plain), plain) > 300, true)
	equal(t, shared(newRing("ann", "bo").open(sealed), sealed), 0)
}

func TestAValueThatIsAlteredOrMovedIsNoticed(t *testing.T) {
	s := memory.New()
	h := newRing("ann").open(s)
	fill(t, h, "", "ann")
	entries := entriesOf(s)
	tried := 0
	for key, value := range entries {
		id, _, _ := record.SplitKey([]byte(key))
		if id != "of-ann" {
			continue
		}
		changes := []string{"", value[:len(value)-1], value[1:], value[:1] + string([]byte{value[1] ^ 1}) + value[2:], "\x00" + value[1:]}
		changes = append(changes, value[:len(value)-3]+string([]byte{value[len(value)-3] ^ 1})+value[len(value)-2:])
		for otherKey, other := range entries {
			if otherKey != key {
				changes = append(changes, other)
			}
		}
		for _, changed := range changes {
			write(t, s, []byte(key), []byte(changed))
			faults := must(h.Verify(background))
			if len(faults) != 1 || !strings.Contains(faults[0].Error(), "altered or moved") {
				t.Fatalf("%q has the value %q, and Verify gives %v", key, changed, faults)
			}
		}
		write(t, s, []byte(key), []byte(value))
		tried++
	}
	equal(t, tried, 10)
}

func TestAPlainConversationCannotBeSlippedIn(t *testing.T) {
	s, plain := memory.New(), memory.New()
	h := newRing().open(s)
	fill(t, h, "")
	fill(t, history.New(plain), "eve")
	for key, value := range entriesOf(plain) {
		write(t, s, []byte(key), []byte(value))
	}
	wantDamage(t, errOf(h.Conversation("of-eve").Dump(background)))
}

func TestADataKeyCannotBeGivenToAnotherOwnerOrConversation(t *testing.T) {
	s := memory.New()
	keys := newRing("ann")
	keys["eve"] = keys["ann"]
	h := keys.open(s)
	fill(t, h, "ann", "eve")
	entries := entriesOf(s)
	for _, forged := range []func(place func(string) []byte) string{
		func(place func(string) []byte) string { return entries[string(place("of-eve"))] },
		func(place func(string) []byte) string {
			return strings.Replace(entries[string(place("of-ann"))], "ann", "eve", 1)
		},
	} {
		for _, place := range []func(string) []byte{record.DataKeyKey, record.HeaderKey} {
			write(t, s, place("of-ann"), []byte(forged(place)))
		}
		wantLocked(t, errOf(h.Conversation("of-ann").Info(background)))
	}
}

func TestAMissingOrWrongKeyIsNoDamage(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, s store.Store) {
		fill(t, newRing().open(s), "")
		before := entriesOf(s)
		outage := errors.New("the key service is down")
		for _, keys := range []encrypted.Keys{
			newRing().keys, ring{}.keys, ring{"": {{}}}.keys,
			func(context.Context, string) ([]encrypted.Key, error) { return nil, outage },
		} {
			wantLocked(t, errOf(encrypted.Open(background, s, keys)))
			wantLocked(t, errOf(encrypted.Rekey(background, s, keys)))
		}

		h := history.New(s)
		chat := h.Conversation("of-")
		for _, err := range []error{
			errOf(chat.Info(background)),
			errOf(chat.Export(background, provider.Anthropic, history.ExportOptions{})),
			errOf(chat.Append(background, canonical.User("Hi."))),
			errOf(h.Conversation("new").Append(background, canonical.User("Hi."))),
			errOf(h.ForOwner("ann").Conversation("of-").Info(background)),
			errOf(h.Import(background, canonical.Conversation{Turns: []canonical.Turn{canonical.User("Hi.")}}, history.ImportOptions{})),
			errOf(h.List(background, history.ListOptions{})),
			errOf(h.Verify(background)),
			errOf(h.Mend(background)),
			errOf(h.Upgrade(background, history.UpgradeOptions{})),
			errOf(h.Prune(background, history.PruneOptions{All: true})),
			chat.Delete(background),
		} {
			wantLocked(t, err)
		}
		equal(t, entriesOf(s), before)
	})
}

func TestOpeningAFileWithNoKey(t *testing.T) {
	path := newPath(t)
	h := newRing().open(openFile(t, path))
	fill(t, h, "")
	ok(t, h.Close())
	wantLocked(t, errOf(history.Open(path)))
}

func TestOpenRefusesWhatItCannotEncrypt(t *testing.T) {
	plain := memory.New()
	fill(t, history.New(plain), "")
	wantLocked(t, errOf(encrypted.Open(background, plain, newRing().keys)))

	old := memory.New()
	write(t, old, []byte(record.VersionKey), []byte("1"))
	for _, err := range []error{errOf(encrypted.Open(background, old, newRing().keys)), errOf(encrypted.Rekey(background, old, newRing().keys))} {
		if _, is := errors.AsType[*schema.VersionError](err); !is {
			t.Errorf("on version 1: %v", err)
		}
	}
}

func TestAnOwnersKeyErasesOnlyThatOwner(t *testing.T) {
	live := openFile(t, newPath(t))
	keys := newRing("ann", "bo")
	fill(t, keys.open(live), "", "ann", "bo")
	want := contents(t, keys.open(live))
	copied := newPath(t)
	ok(t, live.Backup(background, copied)) // with no key
	_, _, err := live.Compact(background)
	ok(t, err)
	remote := openPostgres(t, pgtest.URL(t))
	must(replay.Rebuild(background, keys.open(live), keys.open(remote)))

	delete(keys, "ann")
	for name, s := range map[string]store.Store{"live": live, "backup": openFile(t, copied), "postgres": remote} {
		t.Run(name, func(t *testing.T) {
			h := keys.open(s)
			bo := h.ForOwner("bo")
			if name != "postgres" { // which got no states
				equal(t, contentsOf(bo.Conversation("of-bo")), want["of-bo"])
				equal(t, contentsOf(h.Conversation("of-")), want["of-"])
			}
			must(bo.Conversation("of-bo").Append(background, canonical.User("Still here.")))
			equal(t, len(must(bo.List(background, history.ListOptions{})).Conversations), 1)
			equal(t, errors.Is(errOf(bo.Conversation("of-ann").Info(background)), history.ErrNotFound), true)
			equal(t, errors.Is(bo.Conversation("of-ann").Delete(background), history.ErrNotFound), true)

			equal(t, wantLocked(t, errOf(h.Conversation("of-ann").Dump(background))), "ann")
			wantLocked(t, errOf(h.ForOwner("ann").NewConversation().Append(background, canonical.User("Hi."))))
			page, err := h.List(background, history.ListOptions{})
			wantLocked(t, err)
			equal(t, len(page.Conversations), 2)
			totals, err := replay.Stats(background, h)
			wantLocked(t, err)
			equal(t, totals.Conversations, 2)
			for _, check := range []func(context.Context) ([]error, error){h.Verify, h.Mend} {
				faults, err := check(background)
				wantLocked(t, err)
				equal(t, len(faults), 0)
			}

			equal(t, must(h.ForOwner("ann").Prune(background, history.PruneOptions{All: true})), []string{"of-ann"})
			equal(t, len(contents(t, h)), 2)
			equal(t, strings.Contains(fmt.Sprint(entriesOf(s)), "of-ann"), false)
		})
	}
}

func TestTheDataKeyFollowsTheOwner(t *testing.T) {
	s := memory.New()
	keys := newRing("ann", "bo")
	h := keys.open(s)
	fill(t, h, "ann")
	ok(t, h.Conversation("of-ann").Label(background, history.LabelChange{Owner: new("bo")}))
	delete(keys, "ann")
	equal(t, len(contents(t, h)), 1)
	delete(keys, "bo")
	wantLocked(t, errOf(h.Conversation("of-ann").Info(background)))
}

func TestTheHeadersCopyOfADataKeyIsEnough(t *testing.T) {
	s := memory.New()
	keys := newRing("ann")
	h := keys.open(s)
	fill(t, h, "ann")
	want := turnsOf(contents(t, h)["of-ann"])
	place := record.DataKeyKey("of-ann")
	altered := []byte(entriesOf(s)[string(place)])
	altered[len(altered)-1] ^= 1
	for _, spoiled := range [][]byte{nil, altered} {
		for _, repair := range []func(){
			func() { equal(t, len(must(h.Mend(background))), 0) },
			func() { equal(t, must(encrypted.Rekey(background, s, keys.keys)), 1) },
		} {
			write(t, s, place, spoiled)
			equal(t, turnsOf(contentsOf(h.Conversation("of-ann"))), want)
			wantDamage(t, errors.Join(must(h.Verify(background))...))
			repair()
			equal(t, turnsOf(contents(t, h)["of-ann"]), want)
		}
	}
}

// The table lies beside the mark of encryption, so one damaged page can take both.
func TestSalvageOfAFileThatLostItsTableOfDataKeys(t *testing.T) {
	path, into := newPath(t), newPath(t)
	s := openFile(t, path)
	keys := newRing("ann")
	fill(t, keys.open(s), "", "ann")
	want := turnsOf(contents(t, keys.open(s))["of-ann"])
	for key := range entriesOf(s) {
		if record.IsDataKey([]byte(key)) || key == record.RequiresKey {
			write(t, s, []byte(key), nil)
		}
	}
	must(bolt.Salvage(background, path, into, bolt.SalvageOptions{}))
	wantLocked(t, errOf(history.Open(into)))
	s = openFile(t, into)
	wantLocked(t, errOf(encrypted.Open(background, s, newRing("ann").keys)))
	equal(t, len(must(keys.open(s).Mend(background))), 0)
	equal(t, turnsOf(contents(t, keys.open(s))["of-ann"]), want)
}

// turnsOf leaves out the states, which mending drops.
func turnsOf(contents string) string {
	turns, _, _ := strings.Cut(contents, " map[")
	return turns
}

func TestMendingKeepsAConversationUnderItsOwnersKey(t *testing.T) {
	s := memory.New()
	keys := newRing("ann")
	h := keys.open(s)
	fill(t, h, "ann")
	write(t, s, record.HeaderKey("of-ann"), nil)
	must(h.Mend(background))
	equal(t, must(h.Conversation("of-ann").Info(background)).Owner, "ann")
	delete(keys, "ann")
	wantLocked(t, errOf(h.Conversation("of-ann").Dump(background)))
}

func TestALostDataKey(t *testing.T) {
	s := memory.New()
	keys := newRing("ann")
	h := keys.open(s)
	fill(t, h, "", "ann")
	want := contents(t, h)
	copies := [][]byte{record.DataKeyKey("of-ann"), record.HeaderKey("of-ann")}

	write(t, s, record.DataKeyKey(record.Global), nil)
	wantLocked(t, errOf(encrypted.Open(background, s, newRing("ann").keys)))
	must(keys.open(s).Conversation("new").Append(background, canonical.User("Hi.")))
	wantLocked(t, errOf(encrypted.Open(background, s, ring{"ann": keys["ann"]}.keys)))

	for _, place := range copies {
		write(t, s, place, nil)
	}
	wantDamage(t, errOf(h.Conversation("of-ann").Dump(background)))
	wantDamage(t, errOf(encrypted.Rekey(background, s, keys.keys)))
	equal(t, len(must(h.Mend(background))), 2) // the header, and the turns
	equal(t, contents(t, h)["of-"], want["of-"])
}
