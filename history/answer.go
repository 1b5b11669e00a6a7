package history

import (
	"cmp"
	"context"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
)

// AppendAnswer is [Conversation.AppendResponse] for an answer that is already a turn, as when a
// framework has read the response. req must not be nil. The turn's Origin defaults to req's format and model.
//
// Plain blocks are enough for signatures to go back to their provider. Put each in the Signature of
// the block that it came with, spelled as in the provider's JSON. Claude's redacted thinking is reasoning
// with the Name "redacted", and the id of a Responses item goes in Wire.ItemID.
func (c *Conversation) AppendAnswer(ctx context.Context, req *Request, answer canonical.Turn) (canonical.Turn, error) {
	if req == nil {
		return canonical.Turn{}, fmt.Errorf("%w: an answer needs its request", ErrInvalid)
	}
	req = req.withoutBody()
	opts := ResponseOptions{Key: answer.Key, Metadata: answer.Metadata}
	to, err := c.destinationOf(ctx, req, opts)
	if err != nil {
		return canonical.Turn{}, err
	}
	if answer.Role != canonical.RoleAssistant {
		return canonical.Turn{}, fmt.Errorf("%w: the answer's role is %q, not the assistant's", ErrInvalid, answer.Role)
	}
	answer.Origin.Format = cmp.Or(answer.Origin.Format, req.how.Format)
	if answer.Origin.Format != req.how.Format {
		return canonical.Turn{}, fmt.Errorf("%w: the answer's format is %q, but its request's is %s", ErrInvalid, answer.Origin.Format, to.format)
	}
	answer.Partial = answer.Partial || formats.Find(answer.Origin.Format).StoppedInCall(&answer)
	err = c.newRestorer(ctx, req, to.setup).RestoreTurn(&answer)
	return firstTurn(c.storeAnswer(ctx, req, to, opts, answer, err))
}
