package history_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// A gauged store measures its views.
type gauged struct {
	store.Store
	open                 atomic.Int32
	views                int
	mostBytes, mostScans int    // in one view
	beforeScan           func() // may be nil
}

type gaugedReader struct {
	store.Reader
	*gauged
	bytes, scans int
}

func (g *gauged) View(ctx context.Context, fn func(store.Reader) error) error {
	g.open.Add(1)
	defer g.open.Add(-1)
	g.views++
	return g.Store.View(ctx, func(r store.Reader) error { return fn(&gaugedReader{Reader: r, gauged: g}) })
}

func (r *gaugedReader) Scan(keys store.Range, fn func(key, value []byte) bool) error {
	if r.beforeScan != nil {
		r.beforeScan()
	}
	r.scans++
	r.mostScans = max(r.mostScans, r.scans)
	return r.Reader.Scan(keys, func(key, value []byte) bool {
		r.bytes += len(value)
		r.mostBytes = max(r.mostBytes, r.bytes)
		return fn(key, value)
	})
}

// haystack stores conversations of one turn, of which those with these numbers have a needle.
func haystack(size int, needles ...int) (*history.History, *gauged) {
	s := memory.New()
	for i := range size {
		text := "hay"
		if slices.Contains(needles, i) {
			text = "a needle"
		}
		say(history.New(s).Conversation(fmt.Sprintf("%04d", i)), canonical.User(text))
	}
	g := &gauged{Store: s}
	return history.New(g), g
}

func TestSearchOfManyConversationsTakesFewShortTransactions(t *testing.T) {
	h, g := haystack(2500, 0, 255, 256, 1023, 1024, 2499)
	got := outcomeOf(h.Search(background, "needle"))
	if g.views > 50 || g.mostScans > 600 {
		t.Errorf("it took %d transactions, of up to %d scans", g.views, g.mostScans)
	}
	equal(t, len(got.Hits), 6)
	equal(t, got, plainSearch{store: g}.search("needle"))
}

// noise is text that does not compress.
func noise(size int) string {
	text := make([]byte, size)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range text {
		text[i] = '#' + byte(random.IntN(50))
	}
	return string(text)
}

func TestSearchOfLargeTurnsReadsABoundedPartAtATime(t *testing.T) {
	g := &gauged{Store: memory.New()}
	h := history.New(g)
	large := noise(1 << 20)
	for seq := 1; seq <= 34; seq++ {
		text := large
		if seq >= 28 {
			text += " a needle"
		}
		say(h.Conversation("c"), canonical.User(text))
	}
	equal(t, len(hits(h, "a needle")), 7)
	if g.mostBytes > 21<<20 {
		t.Errorf("a transaction read %d bytes", g.mostBytes)
	}

	// Four turns fill a page, and a fault takes the hits of its own page with it.
	write(g, record.TurnKey("c", 34), nil)
	got := outcomeOf(h.Search(background, "a needle"))
	equal(t, len(got.Hits), 5)
	equal(t, got.Err, `conversation "c" is damaged: turn 34: it is missing`)
}

func TestSearchSeesWhatItsLoopWrites(t *testing.T) {
	h, g := haystack(40, 3, 10, 20, 39)
	var found []string
	for hit, err := range h.Search(background, "needle") {
		equal(t, g.open.Load(), 0)
		found = append(found, must(hit, err).Conversation)
		if len(found) == 1 {
			ok(t, h.Conversation("0010").Delete(background))
			must(h.Conversation("0020").Redact(background, history.RedactOptions{Text: "needle"}))
			say(h.Conversation("0006"), canonical.User("another needle"))
		}
	}
	equal(t, found, []string{"0003", "0006", "0039"})
}

func TestSearchEndsWithAConversationThatItsLoopReplaces(t *testing.T) {
	h := inMemory(t)
	c := h.Conversation("c")
	chat := chatOf(strings.Fields("needle" + strings.Repeat(" hay", 600) + " needle")...)
	say(c, chat...)
	found := 0
	for _, err := range h.Search(background, "needle") {
		ok(t, err)
		found++
		ok(t, c.Delete(background))
		say(c, chat...)
	}
	equal(t, found, 1)
}

// A bubble fails if a goroutine is left waiting in it.
func TestSearchStopsEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, g := haystack(600, 5, 500)
		views := 0
		for _, err := range h.Search(background, "needle") {
			ok(t, err)
			views = g.views
			break
		}
		synctest.Wait()
		equal(t, g.views, views)
	})
}

func TestSearchIsCancelledWithinATransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, g := haystack(200, 199)
		ctx, cancel := context.WithCancel(background)
		defer cancel()
		scans := 0
		g.beforeScan = func() {
			scans++
			if scans == 20 {
				cancel()
			}
		}
		equal(t, outcomeOf(h.Search(ctx, "needle")), outcome{Err: context.Canceled.Error()})
		if scans > 22 {
			t.Errorf("it went on for %d scans", scans)
		}
	})
}
