package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
)

// ExportOptions are the choices of [Conversation.Export]. Model, System, Tools and
// MaxTokens default to the last ones that the conversation used; the model, with that format.
type ExportOptions struct {
	Model string
	// System replaces the leading system turns. One that is only white space sends none.
	System string
	// Tools that is empty but not nil sends none.
	Tools     []canonical.Tool
	MaxTokens int
	// Setup, if not nil, is where those four and an imported request's settings default
	// to, in place of the conversation's own.
	Setup *canonical.Setup

	ToolChoice provider.ToolChoice
	IDs        provider.IDs
	// Stream asks for a stream, with usage. Gemini and Bedrock are asked by URL.
	Stream bool
	// Set holds further top-level fields, such as temperature or thinking. null removes one.
	Set map[string]json.RawMessage
	// Strict fails with a [*provider.StrictError] in place of repairing a broken history.
	Strict bool

	// At exports the branch that ends at this seq, not at the head. The answer then follows that turn.
	At int
	// Repeat exports the request that led to the turn with this seq, with the options
	// that it had, unless they are given here. In the format that the turn was asked
	// in, that is the same bytes. The answer is then its sibling: this is how to regenerate.
	Repeat int

	// Last sends the system prompt and that many turns, or more if it takes more to keep a call with its result.
	Last int
	// Budget sends as much as fits in that many tokens, tools and system prompt included,
	// or fails with a [*BudgetError]. The start stays put until it must move, and then
	// leaves the window about 70% full, so that prompt caches keep hitting.
	Budget int
	// CountTokens counts for Budget; tool definitions reach it as a system turn. The
	// default errs high: a token for every three bytes, 8 for each block and 1,600 for an image.
	CountTokens func(canonical.Turn) int
	// MaxOutput cuts tool output from before the latest user message to that many bytes, with a mark.
	MaxOutput int
}

// Request is an export: a body to send, and what [Conversation.AppendResponse] needs to store the answer.
type Request struct {
	Body json.RawMessage
	// Model is for the URL of Gemini and Bedrock. It is empty if none is known.
	Model string
	// Report lists every repair and omission.
	Report []provider.Change

	conversation string
	born         uint64
	head         Head
	parent       int
	setup        *canonical.Setup
	how          canonical.Request
}

// Export returns a request that the format takes, whatever state the history is in. It
// changes nothing, and the same turns and options give the same bytes.
func (c *Conversation) Export(ctx context.Context, format provider.Format, opts ExportOptions) (*Request, error) {
	var req *Request
	err := c.export(ctx, format, opts, func(x *export, turns []canonical.Turn, options provider.EncodeOptions) error {
		encoded, err := provider.Encode(format, turns, options)
		if err != nil {
			return err
		}
		req = &x.req
		req.Body, req.Report, req.how.Seal = encoded.Body, append(x.report, encoded.Report...), encoded.Seal
		return nil
	})
	return req, err
}

// An export is the selection of turns for one request.
type export struct {
	ExportOptions
	req    Request
	branch *branch
	report []provider.Change

	// read runs fn in a transaction on the conversation as it was when the export began.
	read       func(fn func(*snapshot) error) error
	redactions int
}

var errRedacted = errors.New("the conversation was redacted during the export")

// export selects turns and hands them to use, outside any transaction. They are valid until it returns.
func (c *Conversation) export(ctx context.Context, format provider.Format, opts ExportOptions, use func(*export, []canonical.Turn, provider.EncodeOptions) error) error {
	if min(opts.At, opts.Repeat, opts.Last, opts.Budget, opts.MaxOutput, opts.MaxTokens) < 0 || opts.At != 0 && opts.Repeat != 0 {
		return fmt.Errorf("%w: export options cannot be negative, and At excludes Repeat", ErrInvalid)
	}
	x := &export{ExportOptions: opts, branch: branches.Get().(*branch)}
	defer x.branch.release()

	var turns []canonical.Turn
	counted := opts.Budget > 0 && opts.CountTokens != nil
	err := c.view(ctx, func(s *snapshot) (err error) {
		x.read = func(fn func(*snapshot) error) error { return fn(s) }
		if err = x.begin(s, format); err == nil && !counted {
			turns, err = x.selectTurns()
		}
		return err
	})
	if err == nil && counted {
		// The caller's counter must not run inside a transaction, so each page has its own.
		x.read = func(fn func(*snapshot) error) error {
			return c.view(ctx, func(s *snapshot) error {
				if s.header.Born != x.req.born || s.header.Redactions != x.redactions {
					return errRedacted
				}
				return fn(s)
			})
		}
		if turns, err = x.selectTurns(); errors.Is(err, errRedacted) {
			return c.export(ctx, format, opts, use)
		}
	}
	if err != nil {
		return err
	}
	form := x.branch.form()
	if !form.Escaped() { // the slow way mends it
		for i := range turns {
			turns[i].Blocks = record.Detach(&turns[i]).Blocks
		}
	}
	return use(x, turns, provider.EncodeOptions{
		Setup: x.req.setup, IDs: x.IDs, ToolChoice: x.ToolChoice, Stream: x.Stream, Set: x.Set, Strict: x.Strict, Text: form,
	})
}

// begin settles where the export ends, and its options.
func (x *export) begin(s *snapshot, format provider.Format) error {
	x.req, x.redactions = Request{conversation: s.id, born: s.header.Born, head: s.head()}, s.header.Redactions
	at := cmp.Or(x.At, x.Repeat, s.header.Head)
	if err := s.has(at); err != nil {
		return err
	}
	link, err := s.link(at)
	if err != nil {
		return err
	}
	setup, err := s.setup(link.Setup)
	if err != nil {
		return err
	}
	if x.Repeat != 0 {
		answer, _, err := s.turn(at)
		if err != nil {
			return err
		}
		if err := x.repeat(answer.Request, format); err != nil {
			return s.damagedTurn(at, err)
		}
		if link, err = s.link(answer.Parent); err != nil {
			return err
		}
		at = answer.Parent
	}
	x.req.parent, x.req.setup = cmp.Or(at, root), x.overlay(cmp.Or(x.Setup, setup), format)
	x.req.Model = x.req.setup.Models[string(format)]
	if err := x.describe(format); err != nil {
		return err
	}
	return x.branch.begin(s, at, link)
}

// repeat takes the options that were not given from an earlier request.
func (x *export) repeat(then *canonical.Request, format provider.Format) error {
	if then == nil {
		return nil
	}
	x.IDs, x.ToolChoice = cmp.Or(x.IDs, provider.IDs(then.IDs)), cmp.Or(x.ToolChoice, provider.ToolChoice(then.ToolChoice))
	x.Stream, x.MaxOutput = x.Stream || then.Stream, cmp.Or(x.MaxOutput, then.MaxOutput)
	if x.Last == 0 && x.Budget == 0 {
		x.req.how = canonical.Request{From: then.From, Pinned: then.Pinned, Budget: then.Budget}
	}
	if then.Format != string(format) || len(then.Set) == 0 {
		return nil
	}
	set, err := parseSet(then.Set)
	maps.Copy(set, x.Set)
	x.Set = set
	return err
}

func (x *export) overlay(last *canonical.Setup, format provider.Format) *canonical.Setup {
	setup := *cmp.Or(last, &canonical.Setup{})
	setup.System, setup.MaxTokens = cmp.Or(x.System, setup.System), cmp.Or(x.MaxTokens, setup.MaxTokens)
	if x.Tools != nil {
		setup.Tools = slices.Clone(x.Tools)
	}
	if x.Model != "" {
		setup.Models = map[string]string{}
		if last != nil {
			maps.Copy(setup.Models, last.Models)
		}
		setup.Models[string(format)] = x.Model
	}
	return &setup
}

// describe notes the options that the answer is stored with.
func (x *export) describe(format provider.Format) error {
	how := &x.req.how
	how.Format, how.Model, how.IDs, how.ToolChoice = string(format), x.req.Model, string(x.IDs), string(x.ToolChoice)
	how.Stream, how.MaxOutput, how.Budget = x.Stream, x.MaxOutput, cmp.Or(x.Budget, how.Budget)
	for i, tool := range x.Tools {
		if tool.Name == "" && tool.Wire.Form == "" {
			return fmt.Errorf("%w: tool %d has no name", ErrInvalid, i)
		}
		if len(tool.Parameters) > 0 && !json.Valid(tool.Parameters) {
			return fmt.Errorf("%w: the parameters of tool %q are no JSON", ErrInvalid, tool.Name)
		}
	}
	var err error
	how.Set, err = joinSet(x.Set)
	return err
}
