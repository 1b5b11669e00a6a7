package history

import (
	"context"
	"fmt"
	"io"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/provider"
)

// ResponseOptions are the choices of [Conversation.AppendResponseWith].
type ResponseOptions struct {
	Key      string // the turn's, which makes the call safe to retry
	Metadata map[string]string
	// OnDelta gets text and reasoning as they arrive.
	OnDelta func(provider.Delta)
	// AnyHead stores the answer even if the head has moved since the export. It
	// still follows the turn that it answers, so it then begins a branch.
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
// With an error nothing is stored, but whatever could be read comes back: the
// answer, with a [*ConflictError] if the head has moved since the export; or a
// Partial turn, if the stream broke off ([provider.ErrCut]) or carried a
// [*provider.Error]. The caller may append either; if req was exported at an
// earlier turn, it then follows that turn. Where there was nothing to read,
// as in an error body, the turn is zero.
func (c *Conversation) AppendResponse(ctx context.Context, req *Request, body io.Reader) (canonical.Turn, error) {
	done, err := c.AppendResponseWith(ctx, req, body, ResponseOptions{})
	if len(done.Turns) == 0 {
		return canonical.Turn{}, err
	}
	return done.Turns[0], err
}

// AppendResponseWith is [Conversation.AppendResponse] with options. Turns holds the
// answer, also with an error, unless nothing could be read.
func (c *Conversation) AppendResponseWith(ctx context.Context, req *Request, body io.Reader, opts ResponseOptions) (Appended, error) {
	if req != nil && req.conversation != c.id {
		return Appended{}, fmt.Errorf("%w: the request was not exported from conversation %q", ErrInvalid, c.id)
	}
	where := AppendOptions{Parent: opts.Parent, Replace: opts.Replace, IfHead: opts.IfHead}
	var setup *canonical.Setup
	var born uint64
	if req != nil {
		opts.Format, setup, born = provider.Format(req.how.Format), req.setup, req.born
		if where = (AppendOptions{Parent: req.parent}); !opts.AnyHead {
			where.IfHead = &req.head
		}
	} else if err := c.view(ctx, func(s *snapshot) (err error) {
		born = s.header.Born
		setup, err = s.setup(s.header.Tip.Setup)
		return err
	}); err != nil {
		return Appended{}, err
	}

	turn, err := provider.DecodeResponse(opts.Format, body, opts.OnDelta)
	if turn.Role == "" {
		return Appended{}, err
	}
	turn.Key, turn.Metadata = opts.Key, opts.Metadata
	restoreToolNames(&turn, setup)
	if req != nil {
		turn.Setup, turn.Request = req.setup, new(req.how)
		if req.parent != req.head.Seq {
			turn.Parent = req.parent
		}
		if turn.Origin.Model == "" {
			turn.Origin.Model = req.how.Model
		}
	}
	turns := []canonical.Turn{turn}
	if err != nil {
		return Appended{Turns: turns}, err
	}
	done, err := c.append(ctx, where, turns, func(w *writer) bool { return w.header != nil && w.header.Born == born })
	if err != nil {
		return Appended{Turns: turns}, err
	}
	return done, nil
}

// restoreToolNames undoes the spelling that an export gave a name that its target forbids.
func restoreToolNames(t *canonical.Turn, setup *canonical.Setup) {
	if setup == nil {
		return
	}
	rules := ident.For(t.Origin.Format)
	for i := range t.Blocks {
		for _, tool := range setup.Tools {
			if b := &t.Blocks[i]; b.Kind == canonical.KindCall && tool.Name != "" && b.Name == rules.ToolName(tool.Name) {
				b.Name = tool.Name
				break
			}
		}
	}
}
