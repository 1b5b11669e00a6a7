package replay

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay/internal/content"
	"github.com/histstore/histstore/store/memory"
)

// PlayerOptions are the choices of [NewPlayer].
type PlayerOptions struct {
	// Match says whether a step answers a request. Nil means [Candidate.Same].
	Match func(Candidate) bool
	// OnPlay is told of each request: the seq of the answer that it got, or why it
	// got none. It is called before the reply is sent, and maybe concurrently.
	OnPlay func(seq int, err error)
	// MaxBody limits a request, in bytes. Zero means 64 MiB.
	MaxBody int64
	// ReadTimeout limits how long [Player.Serve] waits for a request to arrive. Zero means 30 seconds.
	ReadTimeout time.Duration
}

// Candidate is a request, and a step that might answer it. Its turns must not be changed.
type Candidate struct {
	Format provider.Format // of the request
	// Request is what was sent. The Setup of each turn holds the model, the tools and the settings.
	Request []canonical.Turn
	// Recorded are the turns that led to Answer.
	Recorded []canonical.Turn
	Answer   canonical.Turn
	// Same says that both have the same texts, media, calls and results. The system
	// prompt, model, tools, settings, ids and reasoning do not count.
	Same bool
}

// Player stands in for a provider: it answers each request with the turn that
// followed it in a recording, in the format that was asked for. It is an
// [net/http.RoundTripper] and an [net/http.Handler], and safe for concurrent use.
//
// A request may be repeated. Abandoned turns are played only where no live one matches.
type Player struct {
	opts  PlayerOptions
	whole canonical.Conversation
	said  []*content.Run // what the branch that ends at each seq says
	live  []int          // the seqs of the answers
	other []int          // and of the abandoned ones
	chat  *history.Conversation

	mu       sync.Mutex
	played   map[int]bool
	exported map[exportKey]content.Sum
}

// NewPlayer returns a player of a conversation, such as [history.Conversation.Dump]
// gives, or a plain list of turns. It keeps a copy, and needs no database.
func NewPlayer(c canonical.Conversation, opts PlayerOptions) (*Player, error) {
	if opts.MaxBody < 0 || opts.ReadTimeout < 0 {
		return nil, fmt.Errorf("%w: a player's limits cannot be negative", history.ErrInvalid)
	}
	opts.MaxBody = cmp.Or(opts.MaxBody, stored.MaxTurnSize)
	opts.ReadTimeout = cmp.Or(opts.ReadTimeout, 30*time.Second)

	// A history of its own gives the turns their ids, and repeats their requests.
	ctx := context.Background()
	h := history.New(memory.New())
	imported, err := h.Import(ctx, c, history.ImportOptions{})
	if err != nil {
		return nil, err
	}
	p := &Player{opts: opts, chat: h.Conversation(imported.ID), played: map[int]bool{}, exported: map[exportKey]content.Sum{}}
	p.whole, err = p.chat.Dump(ctx)
	if err != nil {
		return nil, err
	}
	p.said = content.OfTree(p.whole.Turns)
	for _, t := range p.whole.Live() {
		if isAnswer(&t) {
			p.live = append(p.live, t.Seq)
		}
	}
	for _, t := range p.whole.Turns {
		if _, live := slices.BinarySearch(p.live, t.Seq); !live && isAnswer(&t) {
			p.other = append(p.other, t.Seq)
		}
	}
	if len(p.live)+len(p.other) == 0 {
		return nil, fmt.Errorf("%w: conversation %q has no answer to play", history.ErrInvalid, imported.ID)
	}
	return p, nil
}

// LoadPlayer returns a player of the fixture in a file: the canonical format, or
// any request that [provider.Decode] can tell the format of.
func LoadPlayer(path string, opts PlayerOptions) (*Player, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c, err := provider.Decode("", data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p, err := NewPlayer(c, opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Unplayed returns the seqs of the live branch's answers that no request has asked
// for. A greeting that the app put first is no answer.
func (p *Player) Unplayed() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.live), func(seq int) bool {
		return p.played[seq] || p.before(seq) == nil && p.turn(seq).Request == nil
	})
}

func (p *Player) turn(seq int) *canonical.Turn { return &p.whole.Turns[seq-1] }

// find returns the answer to a request, or a [*MismatchError].
func (p *Player) find(format provider.Format, request []canonical.Turn) (*canonical.Turn, error) {
	asked := content.OfRequest(request)
	asRecorded := func(seq int) bool { return p.asRecorded(asked, seq) }
	asExported := func(seq int) bool { return p.asExported(asked, seq, format) }
	tests := []func(int) bool{asRecorded, asExported} // the cheap one first
	if p.opts.Match != nil {
		tests = []func(int) bool{func(seq int) bool {
			answer := p.turn(seq)
			path := canonical.Conversation{Turns: p.whole.Turns, Head: seq}.Live()
			return p.opts.Match(Candidate{format, request, path[:len(path)-1], *answer, asRecorded(seq) || asExported(seq)})
		}}
	}
	for _, answers := range [][]int{p.live, p.other} {
		for _, test := range tests {
			if matches := slices.DeleteFunc(slices.Clone(answers), func(seq int) bool { return !test(seq) }); len(matches) > 0 {
				return p.turn(p.claim(matches)), nil
			}
		}
	}
	return nil, p.explain(format, asked)
}

// claim plays the first answer that has not been played, or else the last again.
func (p *Player) claim(answers []int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	seq := answers[len(answers)-1]
	if i := slices.IndexFunc(answers, func(seq int) bool { return !p.played[seq] }); i >= 0 {
		seq = answers[i]
	}
	p.played[seq] = true
	return seq
}

// asRecorded reports whether a request says what the turns before an answer say.
func (p *Player) asRecorded(asked *content.Run, answer int) bool {
	return asked.Sum() == p.before(answer).Sum()
}

// asExported reports whether it says what an export makes of those turns.
func (p *Player) asExported(asked *content.Run, answer int, format provider.Format) bool {
	return asked.MayEndLike(p.before(answer), p.turn(answer).Parent) && asked.Sum() == p.exportedSum(format, answer)
}

func (p *Player) before(answer int) *content.Run { return p.said[p.turn(answer).Parent] }

type exportKey struct {
	format provider.Format
	seq    int
}

// exportedSum returns the digest of the request that an export makes for an answer. That
// has its window, and every label, bridge and repair, so none needs a rule here.
func (p *Player) exportedSum(format provider.Format, seq int) content.Sum {
	key := exportKey{format, seq}
	p.mu.Lock()
	sum, ok := p.exported[key]
	p.mu.Unlock()
	if ok {
		return sum
	}
	sum = p.before(seq).Sum() // stands if there is no such request
	if s, err := stepTo(context.Background(), p.chat, *p.turn(seq), StepOptions{Format: format}); err == nil {
		if c, err := provider.Decode(format, s.Request); err == nil {
			sum = content.OfRequest(c.Turns).Sum()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.exported[key] = sum
	return sum
}
