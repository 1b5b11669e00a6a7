package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// ExportOptions are the choices of [Conversation.Export]. Model, System, Tools, MaxTokens
// and each of the Settings default to the last ones that the conversation used; the model, with that format.
type ExportOptions struct {
	Model string
	// System replaces the leading system turns. One that is only white space sends none.
	System string
	// Tools that is empty but not nil sends none.
	Tools     []canonical.Tool
	MaxTokens int
	// Settings need format version 2, as they are stored with the answer.
	Settings canonical.Settings
	// Once makes Model, System, Tools, MaxTokens and Settings hold for this request alone,
	// so that they do not become the conversation's defaults. It needs format version 2.
	Once bool
	// ForgetSettings drops the settings that the conversation remembers, all of an imported request's
	// among them. When the answer is stored, later exports do without them too, unless Once is set.
	ForgetSettings bool
	// Setup, if not nil, takes the place of the conversation's own. It gives the defaults of
	// Model, System, Tools, MaxTokens and Settings, and an imported request's settings.
	Setup *canonical.Setup

	ToolChoice provider.ToolChoice
	IDs        provider.IDs
	// Stream asks for a stream, with usage. Gemini and Bedrock are asked by URL.
	Stream bool
	// Draft is how often [Conversation.AppendResponse] saves the answer while it arrives, for [Conversation.Watch]
	// and [Conversation.KeepDraft]. Zero means never, and a summary is not saved. It needs format version 2.
	Draft time.Duration
	// Cache places the markers by which Claude caches a prompt, and moves them as the chat grows.
	Cache bool
	// Set holds further top-level fields, in the format's own terms, for this request alone. null removes one.
	Set map[string]json.RawMessage
	// Strict fails with a [*provider.StrictError] in place of repairing a broken history.
	Strict bool
	// Continue asks for more after the assistant's answer: it adds a short user message, if the model needs one.
	Continue bool
	// Models adds to or corrects what is known of models. It is not stored, so give it to Repeat too.
	Models provider.Models

	// At exports the branch that ends at this seq, not at the head. The answer then follows that turn.
	At int
	// Repeat exports the request that led to the turn with this seq, with the options
	// that it had, unless they are given here. In the format that the turn was asked
	// in, that is the same bytes, or the report has a [provider.ChangeRepeat].
	// The answer is then its sibling: this is how to regenerate.
	Repeat int

	// Last sends the system prompt and that many turns, or more if it takes more to keep a call with its result.
	Last int
	// Budget sends as much as fits in that many tokens, tools and system prompt included,
	// or fails with a [*BudgetError]. The start stays put until it must move, and then
	// leaves the window about 70% full, so that prompt caches keep hitting.
	Budget int
	// FitWindow is a Budget from the model's window, less the answer's limit, in tokens as [Request.Tokens]
	// counts them. If the window is not known, the report has a note, and Models can give it.
	FitWindow bool
	// CountTokens counts for Budget; tool definitions reach it as a system turn. The
	// default errs high: a token for every three bytes, 8 for each block, 1,600 for an image and 2,400 for a page of a PDF (560 on Gemini).
	CountTokens func(canonical.Turn) int
	// MaxOutput cuts tool output from before the latest user message to that many bytes, with a mark.
	// The newest output is cut too if nothing else would fit the budget.
	MaxOutput int
	// KeepScreenshots sends at least that many of the newest images in tool results, and a short text for older ones.
	// They go several at a time, so that prompt caches keep hitting. It needs format version 2.
	KeepScreenshots int
	// Summarize asks the model for a summary of the older turns, or fails with [ErrNothingToSummarize].
	// [Conversation.AppendResponse] stores the answer as one, or fails with [ErrNoSummary]. It implies Once and
	// FitWindow, forbids calls, and ignores Last. It needs format version 2.
	Summarize *SummaryOptions

	// Refused makes the export avoid the cause of a provider's error, or fail with [ErrUnavoidable]. The answer is
	// stored with what was avoided, which needs format version 2, and later exports to that model avoid it too.
	Refused *Refusal
	// ForgetRefusals sends what the model has refused before. Once the answer is stored, later exports do too.
	ForgetRefusals bool
}

// Request is an export: a body to send, and what [Conversation.AppendResponse] needs to store the answer.
type Request struct {
	Body json.RawMessage
	// Model is for the URL of Gemini and Bedrock. It is empty if none is known.
	Model string
	// Tokens estimates the size of the request. It is corrected by the usage of this
	// model's latest answer, and errs high where there is none.
	Tokens int
	// Window is how many tokens the model takes, its answer included, or zero if that is not known.
	Window int
	// Report lists every repair and omission.
	Report []provider.Change

	conversation string
	born         uint64
	head         Head
	parent       int
	setup        *canonical.Setup // that the answer is stored with
	how          canonical.Request
	exported     exportedBody
	summarize    *SummaryOptions // as the export was given them
	keepFrom     int             // of the summary that it asks for
	draftEvery   time.Duration   // zero if the answer has no draft
}

// Export returns a request that the format takes, whatever state the history is in. It
// changes nothing, and the same turns and options give the same bytes.
func (c *Conversation) Export(ctx context.Context, format provider.Format, opts ExportOptions) (*Request, error) {
	if opts.Refused != nil {
		return c.exportAfterRefusal(ctx, format, opts)
	}
	return c.exportRequest(ctx, format, opts)
}

func (c *Conversation) exportRequest(ctx context.Context, format provider.Format, opts ExportOptions) (req *Request, err error) {
	var ticket *cacheTicket
	if opts.Repeat == 0 && opts.Summarize == nil { // the next export will not go on from those
		ticket = c.h.exports.ticket()
	}
	err = c.export(ctx, format, opts, ticket, func(x *export) error {
		req, err = x.request(format)
		return err
	})
	return req, err
}

// An export is the selection of turns for one request.
type export struct {
	ExportOptions
	req      Request
	branch   *branch
	selected []stored.Turn // oldest first
	cut      map[int]bool  // the seqs of the turns whose tool output was cut short
	report   []provider.Change

	repeated *canonical.Request // that of the turn to Repeat, if it has one
	limited  bool               // the budget is one that a refusal set
	cutting  bool               // the output that the walk is at is cut, although it is not old

	unsummarized *unsummarized
	screenshots  screenshots
	correction   correction
	room         int            // the model's tokens that the budget stands for, if it is from its window
	pages        map[string]int // of the documents that have been counted, by their hash or data

	ticket *cacheTicket  // nil if it does without the cache
	entry  *cacheEntry   // to put back, if it is not nil
	rounds *stored.Cache // the entry's, if an export before this one left it

	output io.Writer // if not nil, it may get the start of the body, which the request then lacks

	// read runs fn in a transaction on the conversation as it was when the export began.
	read       func(fn func(*snapshot) error) error
	redactions int
	countErr   error // the first of reading an attachment to count it
}

var errRedacted = errors.New("the conversation was redacted during the export")

// unlessUnreadable is for the error of reading a turn that is not sent. If that is damaged or newer, the export does without it.
func unlessUnreadable(err error) error {
	if errkind.IsDamage(err) || errkind.IsNewer(err) {
		return nil
	}
	return err
}

// export selects turns and calls use, outside any transaction. They are valid until it returns.
// With a ticket, they lack those that the cache has.
func (c *Conversation) export(ctx context.Context, format provider.Format, opts ExportOptions, ticket *cacheTicket, use func(*export) error) error {
	negative := min(opts.At, opts.Repeat, opts.Last, opts.Budget, opts.MaxOutput, opts.MaxTokens, opts.KeepScreenshots) < 0 || opts.Draft < 0
	if negative || opts.At != 0 && opts.Repeat != 0 {
		return fmt.Errorf("%w: export options cannot be negative, and At excludes Repeat", ErrInvalid)
	}
	if opts.FitWindow && opts.Budget != 0 {
		return fmt.Errorf("%w: FitWindow excludes Budget", ErrInvalid)
	}
	x := &export{ExportOptions: opts, ticket: ticket, unsummarized: &c.h.unsummarized, branch: branches.Get().(*branch)}
	defer x.branch.release()

	callerCounts := opts.Budget > 0 && opts.CountTokens != nil
	if !callerCounts {
		x.CountTokens = nil // a budget that a refusal set is counted inside the transaction
	}
	err := c.view(ctx, func(s *snapshot) error {
		c.h.exports.dropOutdated(s.id, s.header.Epoch)
		if s.header.Last == 0 {
			return fmt.Errorf("%w: conversation %q has no turns to export", ErrInvalid, s.id)
		}
		if err := x.begin(s, format); err != nil || callerCounts {
			return err
		}
		x.read = func(fn func(*snapshot) error) error { return fn(s) }
		return x.selectTurns()
	})
	x.read = c.readAsExported(ctx, x)
	if err == nil && callerCounts {
		// Each page of turns has a transaction of its own, as the caller's counter must not run inside one.
		err = x.selectTurns()
	}
	if err == nil && x.countErr == nil {
		err = use(x)
	}
	err = cmp.Or(x.countErr, err)
	if errors.Is(err, errRedacted) || errors.Is(err, stored.ErrStale) {
		return c.export(ctx, format, opts, ticket, use) // the entry that it took is gone
	}
	if _, locked := lockedOwner(err); locked || errors.Is(err, ErrNotFound) {
		c.h.exports.dropOutdated(c.id, noEpoch) // another process may have deleted it, or its key
	}
	if err == nil {
		x.putCached()
	}
	return err
}

// readAsExported returns the function for reads after an export's first transaction.
func (c *Conversation) readAsExported(ctx context.Context, x *export) func(func(*snapshot) error) error {
	return func(fn func(*snapshot) error) error {
		return c.view(ctx, func(s *snapshot) error {
			if s.header.Born != x.req.born || s.header.Redactions != x.redactions {
				return errRedacted
			}
			return fn(s)
		})
	}
}

// request returns the selected turns as a request.
func (x *export) request(format provider.Format) (*Request, error) {
	encoded, err := x.encode(format)
	if err != nil {
		return nil, err
	}
	req := new(x.req) // a copy, so that the caller holds on to no more of the export
	req.Body = encoded.Body
	req.Report = append(x.report, encoded.Report...)
	req.how.Seal = encoded.Seal
	req.exported = rememberBody(encoded.Body)
	x.checkRepeated(req)
	return req, nil
}

// encode writes the selected turns as a request.
func (x *export) encode(format provider.Format) (provider.Encoded, error) {
	if x.branch.hasUnusualSpellings() {
		if err := x.loadAttachments(isUnusual); err != nil {
			return provider.Encoded{}, err
		}
	}
	attachments := lender{read: x.read}
	branch := x.branch.handOver(x.selected)
	branch.Attachments = attachments.lend
	branch.Cache = x.rounds
	if x.output != nil && !x.hasAttachments() { // reading one can fail, or make the export begin again
		branch.Output = x.output
	}
	opts := x.encodeOptions()
	opts.Text = stored.Carry(branch)
	encoded, err := provider.Encode(format, nil, opts)
	return encoded, cmp.Or(attachments.err, err)
}

func (x *export) encodeOptions() provider.EncodeOptions {
	return provider.EncodeOptions{
		Setup: x.req.sent(), IDs: x.IDs, ToolChoice: x.ToolChoice, Stream: x.Stream, Cache: x.Cache, Set: x.Set, Strict: x.Strict,
		Continue: x.Continue || x.Repeat != 0 && x.req.Model != "", // a model that needs it was asked so
		Models:   x.Models,
	}
}
