package replay

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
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
	// Same says that both have the same texts, media, calls and results, but for turns that the model
	// was not sent. The system prompt, model, tools, settings, ids and reasoning do not count.
	Same bool
}

// Player stands in for a provider: it answers each request with the turn that
// followed it in a recording, in the format that was asked for. It is an
// [net/http.RoundTripper] and an [net/http.Handler], and safe for concurrent use.
//
// A request that got several answers gets them in their order, and after that the live one again.
type Player struct {
	recordings []*recording // the options of the first are the player's own
}

// NewPlayer returns a player of a conversation, such as [history.Conversation.Dump]
// gives, or a plain list of turns. It keeps a copy, and needs no database.
func NewPlayer(c canonical.Conversation, opts PlayerOptions) (*Player, error) {
	if opts.MaxBody < 0 || opts.ReadTimeout < 0 {
		return nil, fmt.Errorf("%w: a player's limits cannot be negative", history.ErrInvalid)
	}
	opts.MaxBody = cmp.Or(opts.MaxBody, stored.MaxTurnSize)
	opts.ReadTimeout = cmp.Or(opts.ReadTimeout, 30*time.Second)
	r, err := newRecording(c, opts)
	if err != nil {
		return nil, err
	}
	return &Player{[]*recording{r}}, nil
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

// With returns a player of the conversations of p and of others, such as those of its sub-agents.
// Each of those players keeps its own Match, OnPlay and [Player.Unplayed]. The limits are those of p.
//
// Of several conversations that have an answer, the one is taken that has the id from
// [WithConversation], or else the request's system prompt, or else an answer that has not been played.
func (p *Player) With(others ...*Player) *Player {
	recordings := slices.Clone(p.recordings)
	for _, other := range others {
		recordings = append(recordings, other.recordings...)
	}
	return &Player{recordings}
}

func (p *Player) options() *PlayerOptions { return &p.recordings[0].opts }

// Unplayed returns the seqs of the live branch's answers that no request has asked for, for one
// conversation after another. A greeting or an example that the app itself put in is no answer.
func (p *Player) Unplayed() []int {
	seqs := []int{}
	for _, r := range p.recordings {
		seqs = append(seqs, r.unplayed()...)
	}
	return seqs
}

// find returns the answer to a request, and its recording. With a [*MismatchError], that is the nearest one.
func (p *Player) find(q *query) (*recording, *canonical.Turn, error) {
	matches := map[*recording][]int{}
	for _, r := range p.recordings {
		matches[r] = r.matches(q)
	}
	isNamed := func(r *recording) bool { return r.chat.ID() == q.conversation }
	candidates := only(p.recordings, func(r *recording) bool { return len(matches[r]) > 0 })
	if len(candidates) == 0 {
		r, err := nearest(preferring(p.recordings, isNamed), q)
		if len(p.recordings) > 1 {
			return r, nil, fmt.Errorf("conversation %q: %w", r.chat.ID(), err)
		}
		return r, nil, err
	}
	prompt, _ := promptOf(q.turns)
	candidates = preferring(candidates, isNamed)
	candidates = preferring(candidates, func(r *recording) bool { return r.promptAt(matches[r][0]) == strings.TrimSpace(prompt) })
	for _, r := range candidates {
		if seq := r.claim(matches[r]); seq > 0 {
			return r, r.turn(seq), nil
		}
	}
	r := candidates[len(candidates)-1]
	return r, r.turn(r.repeat(matches[r])), nil
}
