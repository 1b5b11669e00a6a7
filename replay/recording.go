package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay/internal/content"
	"github.com/histstore/histstore/store/memory"
)

// A recording is one conversation of a player, and what has been played of it.
type recording struct {
	opts    PlayerOptions
	chat    *history.Conversation
	whole   canonical.Conversation
	said    []*content.Run // what the branch that ends at each seq says
	pieces  content.Tree
	answers []int // their seqs, and those of the summaries that a model made
	live    []int // those on the live branch

	mu       sync.Mutex
	played   map[int]bool
	exported map[exportKey]content.Sum
}

func newRecording(c canonical.Conversation, opts PlayerOptions) (*recording, error) {
	// A history of its own gives the turns their ids, and repeats their requests.
	ctx := context.Background()
	h := history.New(memory.New())
	imported, err := h.Import(ctx, c, history.ImportOptions{})
	if err != nil {
		return nil, err
	}
	r := &recording{opts: opts, chat: h.Conversation(imported.ID), played: map[int]bool{}, exported: map[exportKey]content.Sum{}}
	r.whole, err = r.chat.Dump(ctx)
	if err != nil {
		return nil, err
	}
	r.said = content.OfTree(r.whole.Turns)
	r.pieces = content.Read(r.whole.Turns)
	r.answers = answersIn(r.whole.Turns)
	r.live = answersIn(r.whole.Live())
	if len(r.answers) == 0 {
		return nil, fmt.Errorf("%w: conversation %q has no answer to play", history.ErrInvalid, imported.ID)
	}
	return r, nil
}

func answersIn(turns []canonical.Turn) []int {
	seqs := []int{}
	for i := range turns {
		if t := &turns[i]; isAnswer(t) || t.Summary && t.Request != nil {
			seqs = append(seqs, t.Seq)
		}
	}
	return seqs
}

func (r *recording) turn(seq int) *canonical.Turn { return &r.whole.Turns[seq-1] }

func (r *recording) isLive(answer int) bool {
	_, live := slices.BinarySearch(r.live, answer)
	return live
}

// pathTo returns the turns that led to an answer.
func (r *recording) pathTo(answer int) []canonical.Turn {
	path := canonical.Conversation{Turns: r.whole.Turns, Head: answer}.Live()
	return path[:len(path)-1]
}

// promptAt returns the system prompt under which an answer was given, trimmed.
func (r *recording) promptAt(answer int) string {
	prompt, _ := promptOf(r.pathTo(answer))
	return strings.TrimSpace(cmp.Or(systemOf(r.turn(answer)), prompt))
}

func (r *recording) unplayed() []int {
	r.mu.Lock()
	defer r.mu.Unlock()
	lastRecorded := 0
	for _, seq := range r.live {
		if t := r.turn(seq); t.Imported && t.Request != nil {
			lastRecorded = seq
		}
	}
	return slices.DeleteFunc(slices.Clone(r.live), func(seq int) bool {
		isGreeting := r.before(seq) == nil && r.turn(seq).Request == nil
		return r.played[seq] || isGreeting || seq < lastRecorded && r.cameInRequest(seq)
	})
}

// cameInRequest reports whether an assistant turn is known only from the history that a request had.
func (r *recording) cameInRequest(seq int) bool {
	return r.turn(seq).Imported && r.turn(seq).Request == nil
}

// claim plays the first of some answers that has not been played. It returns zero if all have.
func (r *recording) claim(answers []int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, seq := range answers {
		if !r.played[seq] {
			r.played[seq] = true
			return seq
		}
	}
	return 0
}

// repeat returns the one of some answers to play again: the last that is live, or else the last.
func (r *recording) repeat(answers []int) int {
	answers = preferring(answers, r.isLive)
	return answers[len(answers)-1]
}

// only returns the items that pass a test.
func only[T any](items []T, test func(T) bool) (passed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// preferring returns the items that pass a test, or all if none does.
func preferring[T any](items []T, test func(T) bool) []T {
	if passed := only(items, test); len(passed) > 0 {
		return passed
	}
	return items
}

type exportKey struct {
	format provider.Format
	seq    int
}

// exportedSum returns the digest of the request that an export makes for an answer. That
// has its window and every repair, also those that no rule could undo, such as a scaled image.
func (r *recording) exportedSum(format provider.Format, seq int) content.Sum {
	key := exportKey{format, seq}
	r.mu.Lock()
	sum, ok := r.exported[key]
	r.mu.Unlock()
	if ok {
		return sum
	}
	sum = r.before(seq).Sum() // stands if there is no such request
	if s, err := stepTo(context.Background(), r.chat, *r.turn(seq), StepOptions{Format: format}); err == nil {
		if turns, err := formats.ReadSent(formats.Find(string(format)), s.Request); err == nil {
			sum = content.OfRequest(turns).Sum()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exported[key] = sum
	return sum
}
