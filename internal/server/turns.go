package server

import (
	"errors"
	"iter"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

type turnSeq = iter.Seq2[canonical.Turn, error]

// walk is [history.Conversation.Turns] for a loop that may well stop early. Its pages begin small.
func (c *apiCall) walk(chat *history.Conversation, opts history.TurnsOptions) turnSeq {
	return func(yield func(canonical.Turn, error) bool) {
		page := opts
		for page.Limit = 2; ; page.Limit *= 4 {
			count := 0
			for t, err := range chat.Turns(c.ctx, page) {
				if !yield(t, err) || err != nil {
					return
				}
				count++
				if page.Reverse {
					page.Before = t.Seq
				} else {
					page.After = t.Seq
				}
			}
			if count < page.Limit {
				return
			}
		}
	}
}

// backFrom yields the turns that lead to a seq, live or not, newest first and without their attachments.
func (c *apiCall) backFrom(chat *history.Conversation, last int) turnSeq {
	return func(yield func(canonical.Turn, error) bool) {
		if last == 0 {
			return
		}
		next := last
		for t, err := range c.walk(chat, history.TurnsOptions{All: true, Reverse: true, Before: last + 1, SkipAttachments: true}) {
			if err == nil && t.Seq != next {
				continue
			}
			next = t.Parent
			if !yield(t, err) || next == 0 {
				return
			}
		}
	}
}

// reversed reads all of turns, but only once its own loop begins.
func reversed(turns turnSeq) turnSeq {
	return func(yield func(canonical.Turn, error) bool) {
		all, err := collect(turns)
		if err != nil {
			yield(canonical.Turn{}, err)
			return
		}
		slices.Reverse(all)
		each(all)(yield)
	}
}

func collect(turns turnSeq) ([]canonical.Turn, error) {
	var all []canonical.Turn
	for t, err := range turns {
		if err != nil {
			return nil, err
		}
		all = append(all, t)
	}
	return all, nil
}

func each(turns []canonical.Turn) turnSeq {
	return func(yield func(canonical.Turn, error) bool) {
		for _, t := range turns {
			if !yield(t, nil) {
				return
			}
		}
	}
}

// turnAt returns the turn that an id names.
func (c *apiCall) turnAt(ref turnRef) (canonical.Turn, error) {
	t, err := c.h.Conversation(ref.conversation).TurnByKey(c.ctx, ref.key)
	return t, impossibleAsNotFound(err)
}

// impossibleAsNotFound turns the error for a name that no conversation could have into [history.ErrNotFound].
func impossibleAsNotFound(err error) error {
	if errors.Is(err, history.ErrInvalid) || errors.Is(err, history.ErrTooLarge) {
		return history.ErrNotFound
	}
	return err
}

// onLiveBranch returns a stored turn if it is live, or else the copy that has taken its place.
func (c *apiCall) onLiveBranch(chat *history.Conversation, original canonical.Turn) (canonical.Turn, error) {
	for t, err := range c.walk(chat, history.TurnsOptions{After: original.Seq - 1, SkipAttachments: true}) {
		switch {
		case err != nil:
			return t, err
		case t.Seq == original.Seq:
			return original, nil
		case identityOf(&t).Key == original.Key:
			return chat.Turn(c.ctx, t.Seq)
		}
	}
	return canonical.Turn{}, history.ErrNotFound
}

func isDeleted(t *canonical.Turn) bool { return t.Notes[deletedNote] != "" }
