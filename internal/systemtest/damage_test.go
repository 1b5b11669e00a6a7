package systemtest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/media/mediatest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

// A reading is one call whose outcome is compared before and after damage.
type reading struct {
	name         string
	conversation string // empty if it reads several
	// read returns items. With an error, those are what came before or beside it.
	read func(context.Context, *history.History) ([]any, error)
	want []string
}

func readings() []*reading {
	var all []*reading
	for i := range sampleSize {
		id := sampleID(i)
		all = append(all,
			&reading{name: "Dump " + id, conversation: id, read: func(ctx context.Context, h *history.History) ([]any, error) {
				return dump(ctx, h.Conversation(id))
			}},
			&reading{name: "Export " + id, conversation: id, read: func(ctx context.Context, h *history.History) ([]any, error) {
				return export(ctx, h.Conversation(id))
			}})
	}
	for _, owner := range owners {
		all = append(all, &reading{name: "List of " + owner, read: func(ctx context.Context, h *history.History) ([]any, error) {
			return list(ctx, h.ForOwner(owner))
		}})
	}
	return append(all, &reading{name: "List", read: list}, &reading{name: "Search", read: search})
}

// A read goes on past a lost attachment, and says so. Here that counts as meeting damage.
func lostAttachment(chat *history.Conversation) error {
	return &store.CorruptError{Conversation: chat.ID(), Err: errors.New("an attachment is lost")}
}

// dump puts lost attachments back, so that all the rest is compared.
func dump(ctx context.Context, chat *history.Conversation) (_ []any, lost error) {
	whole, err := chat.Dump(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range whole.Turns {
		for i, b := range t.Blocks[0].Content {
			for _, file := range sampleFiles {
				if b.Media != nil && b.Media.Lost && b.Media.Hash == fmt.Sprintf("%x", sha256.Sum256(mediatest.Bytes(file.Media.Data))) {
					t.Blocks[0].Content[i] = file
					lost = lostAttachment(chat)
				}
			}
		}
	}
	return []any{whole}, lost
}

func export(ctx context.Context, chat *history.Conversation) ([]any, error) {
	req, err := chat.Export(ctx, provider.Anthropic, history.ExportOptions{})
	if err != nil {
		return nil, err
	}
	if strings.Contains(fmt.Sprint(req.Report), media.ErrLost.Error()) {
		return nil, lostAttachment(chat)
	}
	return []any{req}, nil
}

func list(ctx context.Context, h *history.History) (items []any, err error) {
	page, err := h.List(ctx, history.ListOptions{})
	for _, info := range page.Conversations {
		items = append(items, info)
	}
	return items, err
}

func search(ctx context.Context, h *history.History) (items []any, _ error) {
	for hit, err := range h.Search(ctx, secret) {
		if err != nil {
			return items, err
		}
		items = append(items, hit)
	}
	return items, nil
}

func (r *reading) run(t *testing.T, h *history.History) (got []string, err error) {
	items, err := r.read(t.Context(), h)
	for _, item := range items {
		got = append(got, asJSON(t, item))
	}
	return got, err
}

// check says whether the reading succeeded. It may give only right data, and fail only as damaged.
func (r *reading) check(t *testing.T, h *history.History) bool {
	got, err := r.run(t, h)
	if err != nil {
		wantDamage(t, r.name, r.conversation, err)
	} else if !slices.Equal(got, r.want) {
		t.Errorf("%s gives wrong data, and no error: %d items for %d", r.name, len(got), len(r.want))
	}
	if slices.ContainsFunc(got, func(item string) bool { return !slices.Contains(r.want, item) }) {
		t.Errorf("%s gives an item that was not stored", r.name)
	}
	return err == nil
}

func wantDamage(t *testing.T, call, conversation string, err error) {
	damage, ok := errors.AsType[*store.CorruptError](err)
	switch {
	case !ok || errors.Is(err, history.ErrNotFound):
		t.Errorf("%s: got %v, want a *store.CorruptError", call, err)
	case conversation != "" && damage.Conversation != conversation:
		t.Errorf("%s: the error names conversation %q: %v", call, damage.Conversation, err)
	}
}

// A damager spoils the bytes of a file.
type damager func(r *rand.Rand, image []byte) []byte

var pageSize = os.Getpagesize()

// somePage picks one of the pages that are not all zeros, as a file's unused end is.
func somePage(r *rand.Rand, image []byte) (offset int) {
	for {
		offset = r.IntN(len(image)/pageSize) * pageSize
		if slices.Max(image[offset:offset+pageSize]) > 0 {
			return offset
		}
	}
}

var damagers = []struct {
	name  string
	spoil damager
}{
	{"truncated", func(r *rand.Rand, image []byte) []byte { return image[:somePage(r, image)+r.IntN(pageSize)] }},
	{"zeroed page", func(r *rand.Rand, image []byte) []byte {
		clear(image[somePage(r, image):][:pageSize])
		return image
	}},
	{"flipped byte", func(r *rand.Rand, image []byte) []byte {
		// Small offsets are favoured: a page's structure is at its start.
		image[somePage(r, image)+r.IntN(pageSize>>r.IntN(7))] ^= byte(1 + r.IntN(255))
		return image
	}},
}

func TestRandomDamage(t *testing.T) { plainAndEncrypted(t, randomDamage) }

func randomDamage(t *testing.T) {
	image := sampleImage(t)
	all := readings()
	sound := openSound(t, writeImage(t, image))
	for _, r := range all {
		var err error
		r.want, err = r.run(t, sound)
		if err != nil || len(r.want) == 0 {
			t.Fatalf("%s, undamaged: %d items, %v", r.name, len(r.want), err)
		}
	}
	whole := dumpAll(t, sound)

	counts := newTally(t)
	eachRound(t, 15, func(t *testing.T, r *rand.Rand) {
		damage := damagers[r.IntN(len(damagers))]
		path := writeImage(t, damage.spoil(r, slices.Clone(image)))
		readable, outcome := readDamaged(t, path, all)
		counts[damage.name+": "+outcome]++
		wantUnlocked(t, path)
		if outcome == notDatabase {
			return
		}
		mended := salvage(t, path)
		for _, r := range readable {
			if r.conversation != "" && !r.check(t, mended) {
				t.Errorf("%s worked before the salvage, and fails after it", r.name)
			}
		}
		for id, c := range dumpAll(t, mended) {
			if asJSON(t, c) == asJSON(t, whole[id]) {
				counts["conversations whole after salvage"]++
			}
		}
		counts["conversations"] += len(whole)
		if outcome != refused {
			appendDamaged(t, path, whole[sampleID(r.IntN(sampleSize))], counts)
			wantUnlocked(t, path)
		}
	})
}

const (
	notDatabase = "no longer a database"
	refused     = "refused by Open"
)

// readDamaged returns the readings that succeed, and a name for the outcome.
func readDamaged(t *testing.T, path string, all []*reading) (readable []*reading, outcome string) {
	s, err := bolt.Open(path, bolt.Options{})
	if info, _ := os.Stat(path); errors.Is(err, store.ErrNotDatabase) && info.Size() < int64(pageSize) {
		return nil, notDatabase
	} else if err != nil {
		wantDamage(t, "Open", "", err)
		return nil, refused
	}
	h, err := historyIn(t.Context(), s, path)
	if err != nil {
		wantDamage(t, "Open", "", err)
		return nil, refused
	}
	defer func() { must(t, h.Close()) }()
	for _, r := range all {
		if r.check(t, h) {
			readable = append(readable, r)
		}
	}
	checked, err := s.Verify(t.Context())
	must(t, err)
	verified, err := h.Verify(t.Context())
	must(t, err)
	for _, fault := range slices.Concat(checked, verified) {
		wantDamage(t, "Verify", "", fault)
	}
	switch met, found := len(readable) < len(all), len(checked)+len(verified) > 0; {
	case met && !found:
		t.Error("a read met damage that Verify does not report")
	case met:
		return readable, "met by a read"
	case found:
		return readable, "found only by Verify"
	}
	return readable, "harmless"
}

func wantUnlocked(t *testing.T, path string) {
	for _, name := range []string{path, path + ".lock", path + ".wait"} {
		lock := flock.New(name)
		if free, err := lock.TryLock(); !free {
			t.Errorf("%s is still locked: %v", name, err)
		}
		must(t, lock.Close())
	}
}

// salvage returns a mended copy, which must be sound.
func salvage(t *testing.T, path string) *history.History {
	into := newPath(t)
	_, err := bolt.Salvage(t.Context(), path, into, bolt.SalvageOptions{})
	must(t, err)
	if asCommand(into, func(s *bolt.Store) error { return database.CheckPlain(t.Context(), s) }) == nil {
		plain := strings.TrimSuffix(into, encryptedName) + "plain" // as the copy is if next to nothing could be read
		must(t, os.Rename(into, plain))
		into = plain
	}
	h := open(t, into)
	_, err = h.Mend(t.Context())
	must(t, errors.Join(err, h.Close()))
	return openSound(t, into)
}

// appendDamaged repeats a conversation's first append, and makes a new one.
func appendDamaged(t *testing.T, path string, was canonical.Conversation, counts tally) {
	h := open(t, path)
	defer func() { must(t, h.Close()) }()
	chat := h.Conversation(was.ID)

	again := canonical.User(was.Turns[0].Text())
	again.Key = was.Turns[0].Key
	if done, err := chat.Append(t.Context(), again); err != nil {
		wantDamage(t, "a repeated Append", "", err)
	} else if !done.Duplicate || done.Turns[0].Seq != 1 {
		t.Errorf("a repeated Append was stored as turn %d", done.Turns[0].Seq)
	}

	done, err := chat.Append(t.Context(), canonical.User("Still there?"))
	if err != nil {
		wantDamage(t, "Append", "", err) // the damage may be in a page that belongs to no conversation
		counts["appends refused"]++
		return
	}
	counts["appends stored"]++
	live := was.Live()
	if got := done.Turns[0]; got.Seq != len(was.Turns)+1 || got.Parent != live[len(live)-1].Seq {
		t.Errorf("Append stored turn %d under turn %d", got.Seq, got.Parent)
	}
	if got, err := chat.Turn(t.Context(), done.Head.Seq); err != nil {
		wantDamage(t, "Turn", was.ID, err)
	} else if got.Text() != "Still there?" {
		t.Errorf("the appended turn reads %q", got.Text())
	}
}
