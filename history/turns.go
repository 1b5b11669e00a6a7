package history

import (
	"context"
	"iter"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// TurnsOptions choose what [Conversation.Turns] yields. For pages, give a Limit,
// and the last seq of one page as After, or in Reverse as Before, of the next.
type TurnsOptions struct {
	After, Before int  // seqs, not included; zero means no bound
	Reverse       bool // newest first
	Limit         int  // zero means all
	All           bool // abandoned turns too

	// SkipAttachments reads no attachment's bytes. Media then has their Hash and Size in the place
	// of Data, and [Conversation.Attachment] gives them. Media that is stored inside its turn, as
	// all is before an upgrade, keeps its Data.
	SkipAttachments bool
}

const pageTurns = 256

// Turns yields the live branch as it stood when the loop began. It reads a page at
// a time, outside which no transaction is open, so the loop may write. An error ends it.
func (c *Conversation) Turns(ctx context.Context, opts TurnsOptions) iter.Seq2[canonical.Turn, error] {
	return func(yield func(canonical.Turn, error) bool) {
		p := pager{TurnsOptions: opts}
		for !p.done() {
			var page []record.Turn
			err := c.view(ctx, func(s *snapshot) (err error) {
				page, err = p.next(s)
				return err
			})
			if err != nil {
				yield(canonical.Turn{}, err)
				return
			}
			for _, t := range page {
				if !yield(t.Turn, nil) {
					return
				}
			}
		}
	}
}

// eachTurn visits every stored turn of every conversation, without its attachments, outside any transaction.
func (h *History) eachTurn(ctx context.Context, fn func(id string, t *canonical.Turn) error) error {
	return h.each(ctx, func(c *Conversation) error {
		for t, err := range c.Turns(ctx, TurnsOptions{All: true, SkipAttachments: true}) {
			if err == nil {
				err = fn(c.id, &t)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// A pager reads turns over several transactions.
type pager struct {
	TurnsOptions
	begun bool
	born  uint64 // to notice if the conversation is deleted and another takes its id
	shape tree
	spans []span // yet to read, in the order of reading
	read  int
}

func (p *pager) done() bool { return p.begun && len(p.spans) == 0 }

func (p *pager) begin(s *snapshot) (err error) {
	p.begun = true
	p.born = s.header.Born
	p.shape, err = s.tree()
	if err != nil {
		return err
	}
	spans := p.shape.branch(s.header.Head)
	if p.All {
		spans = []span{{1, s.header.Last}}
	}
	for _, part := range spans {
		part.first = max(part.first, p.After+1)
		if p.Before > 0 {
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

func (p *pager) next(s *snapshot) ([]record.Turn, error) {
	if !p.begun {
		if err := p.begin(s); err != nil {
			return nil, err
		}
	}
	if len(p.spans) == 0 {
		return nil, nil
	}
	if p.born != s.header.Born {
		return nil, s.notFound()
	}
	page, err := s.page(p.nextSpan(), p.Reverse)
	if err != nil {
		return nil, err
	}
	for _, t := range page {
		if t.Parent != p.shape.parent(t.Seq) {
			return nil, s.damagedTurn(t.Seq, errOffIndex)
		}
	}
	page, err = p.withAttachments(s, page)
	p.advance(len(page))
	return page, err
}

// withAttachments loads the attachments of a page, and ends it early if they are large.
func (p *pager) withAttachments(s *snapshot, page []record.Turn) ([]record.Turn, error) {
	if p.SkipAttachments {
		return page, nil
	}
	for i := range page {
		if err := s.load(page[i].References...); err != nil || s.loaded.size > pageBytes {
			return page[:i+1], err
		}
	}
	return page, nil
}

// nextSpan returns the most that the next page may hold.
func (p *pager) nextSpan() span {
	n := pageTurns
	if p.Limit > 0 {
		n = min(n, p.Limit-p.read)
	}
	part := p.spans[0]
	if p.Reverse {
		return span{max(part.first, part.last-n+1), part.last}
	}
	return span{part.first, min(part.last, part.first+n-1)}
}

// advance takes n turns that were read out of the spans.
func (p *pager) advance(n int) {
	part := &p.spans[0]
	if p.Reverse {
		part.last -= n
	} else {
		part.first += n
	}
	p.read += n
	if p.read == p.Limit {
		p.spans = nil
	} else if part.len() == 0 {
		p.spans = p.spans[1:]
	}
}
