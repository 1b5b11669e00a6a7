package history

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/scrub"
)

// RedactOptions say what to redact. One of Text and Pattern must be set.
type RedactOptions struct {
	Text        string
	Pattern     *regexp.Regexp
	Replacement string // empty means "[redacted]"
	DryRun      bool   // only count
}

// Redaction counts what a redaction changed.
type Redaction struct {
	Conversations int `json:"conversations"`
	Turns         int `json:"turns"`
	Matches       int `json:"matches"`
	// Kept counts the matches that stay, as ids derive from them or find things: in
	// conversation ids, owners, turn keys, raw ids and the names of tools and models.
	Kept int `json:"kept"`
}

// Redact replaces text wherever the conversation holds it, in one commit: in messages,
// arguments, results, reasoning, unknown fields, system prompts, tools, metadata and the
// title. Ids and pairing stay, JSON stays valid, and a block that changes loses its
// signature. The old bytes may stay in the file until it is compacted.
func (c *Conversation) Redact(ctx context.Context, opts RedactOptions) (Redaction, error) {
	pattern, err := opts.pattern()
	if err != nil {
		return Redaction{}, err
	}
	var done Redaction
	redact := func(w *writer) (err error) {
		done, err = w.redact(&scrub.Scrubber{Pattern: pattern, Replacement: cmp.Or(opts.Replacement, "[redacted]")})
		return err
	}
	// Looking first keeps the conversations with no match from holding up any writer.
	err = c.view(ctx, func(s *snapshot) error { return redact(&writer{snapshot: s}) })
	if err == nil && done.Conversations > 0 && !opts.DryRun {
		err = c.change(ctx, redact)
	}
	if err != nil {
		return Redaction{}, err
	}
	return done, nil
}

// Redact is [Conversation.Redact] for every conversation, each in its own commit. With
// an error, the counts are of what was done.
func (h *History) Redact(ctx context.Context, opts RedactOptions) (Redaction, error) {
	var all Redaction
	if _, err := opts.pattern(); err != nil {
		return all, err
	}
	err := h.each(ctx, func(c *Conversation) error {
		one, err := c.Redact(ctx, opts)
		all = Redaction{all.Conversations + one.Conversations, all.Turns + one.Turns, all.Matches + one.Matches, all.Kept + one.Kept}
		return err
	})
	return all, err
}

func (o RedactOptions) pattern() (*regexp.Regexp, error) {
	pattern := o.Pattern
	if (o.Text == "") == (pattern == nil) {
		return nil, fmt.Errorf("%w: redact needs either a text or a pattern", ErrInvalid)
	}
	if pattern == nil {
		var err error
		if pattern, err = regexp.Compile(regexp.QuoteMeta(o.Text)); err != nil {
			return nil, fmt.Errorf("%w: the text to redact is not UTF-8", ErrInvalid)
		}
	}
	if pattern.MatchString("") {
		return nil, fmt.Errorf("%w: the pattern matches the empty string, and so everywhere", ErrInvalid)
	}
	return pattern, nil
}

func (w *writer) redact(s *scrub.Scrubber) (done Redaction, err error) {
	h := w.header
	if err := w.redactBlobs(s); err != nil {
		return done, err
	}
	setupChanged := s.Matches > 0
	for seq := 1; seq <= h.Last; {
		turns, links, err := w.page(span{seq, h.Last}, false)
		if err != nil {
			return done, err
		}
		for i := range turns {
			t, before := &turns[i], s.Matches
			arrived := digestOf(t).String()
			// Marking the roots tells exports that what signed thinking followed has changed.
			if s.Turn(t); s.Matches == before && (!setupChanged || t.Parent != 0) {
				continue
			}
			t.Redacted = arrived
			body, err := record.EncodeBody(t)
			if err != nil {
				return done, fmt.Errorf("conversation %q: turn %d: %w", w.id, t.Seq, err)
			}
			w.put(record.TurnKey(w.id, t.Seq), record.EncodeTurn(t, &links[i], body))
			done.Turns++
		}
		seq += len(turns)
	}
	h.Title, h.Metadata = s.Text(h.Title), s.Map(h.Metadata)
	s.Keep(w.id, h.Owner, h.Parent)
	if done.Matches, done.Kept = s.Matches, s.Kept; s.Matches == 0 {
		return done, nil
	}
	done.Conversations = 1
	h.Redactions++
	return done, w.nextEpoch()
}

// redactBlobs rewrites blobs under their old refs, which the turns hold.
func (w *writer) redactBlobs(s *scrub.Scrubber) error {
	return w.each(record.Under(record.Key(w.id, record.Blobs, "")), func(key, data []byte) error {
		b, err := record.DecodeBlob(data)
		if err != nil {
			return w.damaged("a stored system prompt or tool set", err)
		}
		before := s.Matches
		if s.Blob(b); s.Matches > before {
			w.put(bytes.Clone(key), b.Encode())
		}
		return nil
	})
}
