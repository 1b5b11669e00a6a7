package history

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/stream"
)

// Info is what is known of a conversation without reading its turns.
type Info struct {
	ID string `json:"id"`
	canonical.Labels
	Parent  string          `json:"parent,omitzero"` // the conversation it was forked or spawned from
	Created time.Time       `json:"created"`
	Updated time.Time       `json:"updated"` // by its last append
	Turns   int             `json:"turns"`   // abandoned ones included
	Head    Head            `json:"head"`
	Usage   canonical.Usage `json:"usage"`
}

func (s *snapshot) info() Info {
	h := s.header
	return Info{
		ID: s.id, Labels: canonical.Labels{Owner: h.Owner, Title: h.Title, Metadata: h.Metadata}, Parent: h.Parent,
		Created: h.Created, Updated: h.Updated, Turns: h.Last, Head: s.head(), Usage: h.Usage,
	}
}

// Info returns the conversation's labels, counts and head.
func (c *Conversation) Info(ctx context.Context) (info Info, err error) {
	err = c.view(ctx, func(s *snapshot) error {
		info = s.info()
		return nil
	})
	return info, err
}

// Turn returns one stored turn, live or abandoned.
func (c *Conversation) Turn(ctx context.Context, seq int) (t canonical.Turn, err error) {
	err = c.view(ctx, func(s *snapshot) (err error) {
		if err = s.has(seq); err == nil {
			t, _, err = s.turn(seq)
		}
		return err
	})
	return t, err
}

// TurnByKey returns the stored turn with that key.
func (c *Conversation) TurnByKey(ctx context.Context, key string) (t canonical.Turn, err error) {
	err = c.view(ctx, func(s *snapshot) error {
		seq, err := (&writer{snapshot: s}).findKey(key) // what it would index is dropped
		if err == nil && seq == 0 {
			err = fmt.Errorf("conversation %q: turn key %q: %w", s.id, key, ErrNotFound)
		}
		if err == nil {
			t, _, err = s.turn(seq)
		}
		return err
	})
	return t, err
}

// Dump returns the whole conversation, abandoned turns included. [History.Import]
// takes it, in any database, and gives the same ids and exports.
func (c *Conversation) Dump(ctx context.Context) (whole canonical.Conversation, err error) {
	err = c.view(ctx, func(s *snapshot) (err error) {
		whole, err = s.dump(s.header.Last)
		return err
	})
	return whole, err
}

func (s *snapshot) dump(last int) (canonical.Conversation, error) {
	info := s.info()
	turns, _, err := s.upTo(last)
	return canonical.Conversation{
		ID: s.id, Labels: info.Labels, Parent: info.Parent, Created: info.Created, Updated: info.Updated, Head: info.Head.Seq, Turns: turns,
	}, err
}

// TurnsOptions choose what [Conversation.Turns] yields. For pages, give a Limit,
// and the last seq of one page as After, or in Reverse as Before, of the next.
type TurnsOptions struct {
	After, Before int  // seqs, not included; zero means no bound
	Reverse       bool // newest first
	Limit         int  // zero means all
	All           bool // abandoned turns too
}

const pageTurns = 256

// Turns yields the live branch as it stood when the loop began. It reads a page at
// a time, outside which no transaction is open, so the loop may write. An error ends it.
func (c *Conversation) Turns(ctx context.Context, opts TurnsOptions) iter.Seq2[canonical.Turn, error] {
	return func(yield func(canonical.Turn, error) bool) {
		p := pager{TurnsOptions: opts}
		for first := true; first || len(p.spans) > 0; first = false {
			var page []canonical.Turn
			if err := c.view(ctx, func(s *snapshot) (err error) { page, err = p.next(s); return err }); err != nil {
				yield(canonical.Turn{}, err)
				return
			}
			for _, t := range page {
				if !yield(t, nil) {
					return
				}
			}
		}
	}
}

type pager struct {
	TurnsOptions
	born  uint64
	shape tree
	spans []span // yet to read, in the order of reading
	read  int
}

func (p *pager) begin(s *snapshot) (err error) {
	if p.shape, err = s.tree(); err != nil {
		return err
	}
	spans := p.shape.branch(s.header.Head)
	if p.born = s.header.Born; p.All {
		spans = []span{{1, s.header.Last}}
	}
	for _, part := range spans {
		if part.first = max(part.first, p.After+1); p.Before > 0 {
			part.last = min(part.last, p.Before-1)
		}
		if part.len() > 0 {
			p.spans = append(p.spans, part)
		}
	}
	if p.Reverse {
		slices.Reverse(p.spans)
	}
	return nil
}

func (p *pager) next(s *snapshot) ([]canonical.Turn, error) {
	if p.born == 0 {
		if err := p.begin(s); err != nil || len(p.spans) == 0 {
			return nil, err
		}
	}
	if p.born != s.header.Born {
		return nil, s.notFound()
	}
	part, n := &p.spans[0], pageTurns
	if p.Limit > 0 {
		n = min(n, p.Limit-p.read)
	}
	want := span{part.first, min(part.last, part.first+n-1)}
	if p.Reverse {
		want = span{max(part.first, part.last-n+1), part.last}
	}
	page, _, err := s.page(want, p.Reverse)
	if err != nil {
		return nil, err
	}
	for _, t := range page {
		if t.Parent != p.shape.parent(t.Seq) {
			return nil, s.damagedTurn(t.Seq, errOffIndex)
		}
	}
	if p.Reverse {
		part.last -= len(page)
	} else {
		part.first += len(page)
	}
	if p.read += len(page); p.read == p.Limit {
		p.spans = nil
	} else if part.len() == 0 {
		p.spans = p.spans[1:]
	}
	return page, nil
}

// Pending returns the live branch's calls that have no result, oldest first: what an
// app has left to run after a crash. A call whose arguments were cut off is not among them.
func (c *Conversation) Pending(ctx context.Context) ([]canonical.Block, error) {
	var calls []canonical.Block
	err := c.view(ctx, func(s *snapshot) error {
		return s.openCalls(s.header.Head, s.header.Tip.Open, func(t *canonical.Turn, call canonical.Block, _ pairing.Call) {
			if !t.Partial || !stream.Unfinished(t, call) {
				calls = append(calls, call)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	slices.Reverse(calls)
	return calls, nil
}
