package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/internal/avoid"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/refusal"
	"github.com/histstore/histstore/provider"
)

// Refusal is a provider's error, and the request that got it.
type Refusal struct {
	Err *provider.Error // required
	// Request is the export that was refused. What it avoided stays avoided, so refusals add up
	// although no answer is stored between them. Nil stands for the export that the other options give.
	Request *Request
	// Body is what was sent, if the app changed the export or another program made it. It may be nil.
	Body json.RawMessage
}

// ErrUnavoidable is for a refusal that no other request would get past. The error also wraps
// the [*provider.Error], which says whether to send the same request again.
var ErrUnavoidable = errors.New("the refusal cannot be avoided")

var (
	errNotTheRequest = errors.New("the request is not its cause")
	errNoCauseFound  = errors.New("nothing that it names can be left out or changed")
)

func (r *Refusal) unavoidable(reason error) error {
	advice := "do not retry"
	if r.Err.Retryable() {
		advice = "retry later, with the same request"
	}
	return fmt.Errorf("%w (%s): %w; %s: %w", ErrUnavoidable, r.Err.Kind(), reason, advice, r.Err)
}

// exportAfterRefusal makes the refused request again, to find the cause in it, and then tries each remedy for that.
func (c *Conversation) exportAfterRefusal(ctx context.Context, format provider.Format, opts ExportOptions) (*Request, error) {
	r := opts.Refused
	if r.Err == nil {
		return nil, fmt.Errorf("%w: the refusal has no error", ErrInvalid)
	}
	if r.Err.Retryable() || r.Err.Kind() == provider.ErrorKey {
		return nil, r.unavoidable(errNotTheRequest)
	}
	refused, remedies, err := c.findRemedies(ctx, format, opts)
	if err != nil {
		return nil, err
	}
	reason := errNoCauseFound
	for _, remedy := range remedies {
		opts.Refused = &Refusal{Request: refused.alsoAvoiding(remedy)}
		req, err := c.exportRequest(ctx, format, opts)
		if _, tooSmall := errors.AsType[*BudgetError](err); tooSmall {
			reason = err
			continue
		}
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(req.Body, refused.Body) && !r.wasSent(req) {
			return req, nil
		}
		if len(r.Body) > 0 && r.isRepairedIn(refused) {
			break // the cause is gone already, so a wider remedy would only lose more
		}
	}
	if !r.isRepairedIn(refused) {
		return nil, r.unavoidable(reason)
	}
	note := provider.Change{Kind: provider.ChangeNote, Detail: "the cause of the refusal is not in this request, after its usual repairs"}
	refused.Report = append(refused.Report, note)
	return refused, nil
}

func (c *Conversation) findRemedies(ctx context.Context, format provider.Format, opts ExportOptions) (refused *Request, remedies []avoid.Remedy, err error) {
	r := opts.Refused
	if r.Request != nil { // an app may ask for a summary because its request was refused, and then go on
		opts.Summarize = r.Request.summarize
	}
	err = c.export(ctx, format, opts, nil, func(x *export) error {
		refused, err = x.request(format)
		if err != nil {
			return err
		}
		if err := x.loadAttachments(anySpelling); err != nil { // to find them in the body
			return err
		}
		sent := refused.Body
		if len(r.Body) > 0 {
			sent = r.Body
		}
		body, err := jsonx.Parse(sent)
		if err != nil {
			return fmt.Errorf("%w: the refused body: %w", ErrInvalid, err)
		}
		set, _ := jsonx.Parse(refused.how.Set) // it is nil if nothing is set
		f := formats.Find(string(format))
		remedies, err = avoid.Remedies(&avoid.Refused{
			Refusal: refusal.Read(r.Err.Type, r.Err.Message), Target: refused.target(), Layout: &f.Layout, Spell: f.IDs.Names.Spell,
			Body: body, Size: len(sent), Tokens: x.selectedTokens(x.count), Set: set, Turns: x.selected, Tools: refused.sent().Tools,
		})
		if err != nil {
			return r.unavoidable(err)
		}
		return nil
	})
	return refused, remedies, err
}

func (r *Refusal) wasSent(req *Request) bool {
	return len(r.Body) > 0 && jsonx.Normal(string(r.Body)) == jsonx.Normal(string(req.Body))
}

// isRepairedIn reports whether the refusal must be of another request than req, such as the one
// that was imported: nothing ties it to req, and req has had repairs of the error's kind.
func (r *Refusal) isRepairedIn(req *Request) bool {
	if r.Request != nil || len(req.avoided()) > 0 || r.wasSent(req) {
		return false
	}
	repairs := avoid.RepairsOf(refusal.Read(r.Err.Type, r.Err.Message))
	return slices.ContainsFunc(req.Report, func(c provider.Change) bool { return slices.Contains(repairs, string(c.Kind)) })
}
