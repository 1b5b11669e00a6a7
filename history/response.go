package history

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/provider"
)

// ResponseOptions are the choices of [Conversation.AppendResponseWith].
type ResponseOptions struct {
	Key      string // the turn's, which makes the call safe to retry
	Metadata map[string]string
	// OnDelta gets text and reasoning as they arrive.
	OnDelta func(provider.Delta)
	// OnEvent gets every block as it arrives, calls too, with the names and arguments that
	// are stored. Arguments whose keys an export had to rename come in one piece, once they are
	// whole. All events precede the append, which may still fail.
	OnEvent func(provider.Event)
	// AnyHead stores the answer even if the head has moved since the export. It
	// still follows the turn that it answers, so it then begins a branch. A summary ignores it.
	AnyHead bool

	// The rest is for an answer with no request, and otherwise ignored.
	Format          provider.Format // detected if it is empty
	Parent, Replace int             // as in [AppendOptions]
	IfHead          *Head
}

// AppendResponse reads a provider's answer to req, as JSON or as a stream, and
// stores it with all that is needed to make req again. If req is nil, the answer
// follows the head, whatever that is by then.
//
// With an error no turn is stored, but whatever could be read comes back: the
// answer, with a [*ConflictError] if the head has moved since the export; or a
// Partial turn, if the stream broke off ([provider.ErrCut]) or carried a
// [*provider.Error]. The caller may append either; if req was exported at an
// earlier turn, it then follows that turn. Where there was nothing to read,
// as in an error body, the turn is zero.
//
// The answer to a request for a summary is stored as one, after any turns that were appended
// meanwhile. After an edit, a rewind or a redaction it is a [*ConflictError]. With any error its turn is zero.
func (c *Conversation) AppendResponse(ctx context.Context, req *Request, body io.Reader) (canonical.Turn, error) {
	return firstTurn(c.AppendResponseWith(ctx, req, body, ResponseOptions{}))
}

func firstTurn(done Appended, err error) (canonical.Turn, error) {
	if len(done.Turns) == 0 {
		return canonical.Turn{}, err
	}
	return done.Turns[0], err
}

// AppendResponseWith is [Conversation.AppendResponse] with options. Turns holds the
// answer, also with an error, unless that call's turn would be zero.
func (c *Conversation) AppendResponseWith(ctx context.Context, req *Request, body io.Reader, opts ResponseOptions) (Appended, error) {
	req = req.withoutBody()
	to, err := c.destinationOf(ctx, req, opts)
	if err != nil {
		return Appended{}, err
	}
	body = events.Restored{Reader: body, Restorer: c.newRestorer(ctx, req, to.setup)}
	draft := c.saveDraft(ctx, req, opts)
	defer draft.stop()
	turn, err := provider.DecodeResponseWith(to.format, body, provider.ResponseOptions{OnDelta: opts.OnDelta, OnEvent: draft.listening(opts.OnEvent)})
	done, err := c.storeAnswer(ctx, req, to, opts, turn, err)
	if err != nil && len(done.Turns) > 0 {
		draft.saveRest(ctx)
	}
	return done, err
}

// storeAnswer is given an answer with the error of reading it. With any error it hands back what it did not store.
func (c *Conversation) storeAnswer(ctx context.Context, req *Request, to destination, opts ResponseOptions, turn canonical.Turn, err error) (Appended, error) {
	isSummary := req != nil && asksForSummary(&req.how)
	if isSummary {
		turn, err = req.summaryOf(turn, err)
	}
	if turn.Role == "" {
		return Appended{}, err
	}
	turn.Key = opts.Key
	turn.Metadata = opts.Metadata
	if req != nil {
		req.attachTo(&turn)
	}
	if isSummary {
		return c.appendSummary(ctx, req, turn)
	}
	turns := []canonical.Turn{turn}
	var done Appended
	if err == nil {
		done, err = c.append(ctx, to.place, turns, bornAt(to.born))
	}
	if err != nil {
		return Appended{Turns: turns}, err
	}
	return done, nil
}

// bornAt returns the test that tells a conversation from a later one with its id.
func bornAt(born uint64) func(*writer) bool {
	return func(w *writer) bool { return w.header != nil && w.header.Born == born }
}

// A destination is what is known of an answer before it is read.
type destination struct {
	format provider.Format
	place  AppendOptions
	setup  *canonical.Setup
	born   uint64
}

func (c *Conversation) destinationOf(ctx context.Context, req *Request, opts ResponseOptions) (destination, error) {
	if req != nil {
		if req.conversation != c.id {
			return destination{}, fmt.Errorf("%w: the request was not exported from conversation %q", ErrInvalid, c.id)
		}
		to := destination{format: provider.Format(req.how.Format), place: AppendOptions{Parent: req.parent}, setup: req.sent(), born: req.born}
		if !opts.AnyHead {
			to.place.IfHead = &req.head
		}
		return to, nil
	}
	to := destination{format: opts.Format, place: AppendOptions{Parent: opts.Parent, Replace: opts.Replace, IfHead: opts.IfHead}}
	err := c.view(ctx, func(s *snapshot) (err error) {
		to.born = s.header.Born
		to.setup, err = s.setup(s.header.Tip.Setup)
		return err
	})
	return to, err
}

// attachTo gives an answer all that is needed to make req again.
func (req *Request) attachTo(answer *canonical.Turn) {
	answer.Setup = req.setup
	answer.Request = new(req.how)
	answer.Origin.Model = cmp.Or(answer.Origin.Model, req.how.Model)
	if req.parent != req.head.Seq {
		answer.Parent = req.parent
	}
}
