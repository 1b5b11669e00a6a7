package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

const repairsHeader = "Histstore-Repairs"

// An exchange is a request whose input is stored, on its way to an answer.
type exchange struct {
	*call
	thread   *thread
	upstream *upstream
	export   history.ExportOptions
	response response
	events   *eventStream // nil unless the client asked for a stream
}

// expectedTurn returns what is known of the answer before it comes.
func (x *exchange) expectedTurn() canonical.Turn {
	origin := canonical.Origin{Format: string(x.upstream.Format), Model: x.export.Model}
	return canonical.Turn{Role: canonical.RoleAssistant, Origin: origin, Setup: x.export.Setup}
}

// answer gets an answer and stores it. If the request is refused for something that it can do without, it tries once more.
func (x *exchange) answer() error {
	err := x.try()
	refused, ok := errors.AsType[*refusal](err)
	if !ok || x.status != 0 || x.response.isStored() {
		return err
	}
	x.export.Refused = &history.Refusal{Err: refused.cause, Request: refused.request}
	again := x.try()
	if errors.Is(again, history.ErrUnavoidable) {
		return err
	}
	return again
}

func (x *exchange) try() error {
	sent, err := x.upstream.waitToSend(x.ctx)
	if err != nil {
		return err
	}
	defer sent()
	exported, err := x.thread.chat.Export(x.ctx, x.upstream.Format, x.export)
	if err != nil {
		return err
	}
	if x.thread.inConversation { // the answer is stored if the head is still where the export found it
		if _, err := x.unchangedTip(x.call); err != nil {
			return err
		}
	}
	x.reportRepairs(exported.Report)
	body, err := x.send(x.upstream, exported, sent)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }() // it was only read
	return x.store(exported, body)
}

// reportRepairs counts them by kind. Their details stay out, as those can quote the history.
func (x *exchange) reportRepairs(report []provider.Change) {
	counts := map[provider.ChangeKind]int{}
	for _, change := range report {
		counts[change.Kind]++
	}
	delete(counts, provider.ChangeNote)
	var repairs []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		repairs = append(repairs, fmt.Sprintf("%s=%d", kind, counts[kind]))
	}
	if refused := x.export.Refused; refused != nil {
		repairs = append(repairs, "refused="+string(refused.Err.Kind()))
		x.w.Header().Del(retryAfter)
	}
	if len(repairs) > 0 {
		x.w.Header().Set(repairsHeader, strings.Join(repairs, ", "))
	}
}

// store reads an answer into the thread. If it breaks off, what had come is stored, and the error returned too.
func (x *exchange) store(exported *history.Request, body io.Reader) error {
	ctx, cancel := x.pastTheEnd()
	defer cancel()
	opts := history.ResponseOptions{Key: x.response.key, Metadata: asMetadata(responseKey, x.response.mark), AnyHead: !x.thread.inConversation}
	if x.events != nil {
		opts.OnEvent = x.events.translate
	}
	done, err := x.thread.chat.AppendResponseWith(ctx, exported, body, opts)
	if len(done.Turns) == 0 {
		return x.upstream.explain(err)
	}
	answer := done.Turns[0]
	_, headMoved := errors.AsType[*history.ConflictError](err)
	switch {
	case err == nil:
		x.response.turn = answer
		return nil
	case headMoved:
		return x.keep(ctx, answer)
	case errors.Is(err, history.ErrKeyReused): // another replica has answered a try with this Idempotency-Key
		return errConflict
	case !answer.Partial:
		return err
	case len(itemsOf("", &answer)) == 0:
		return x.upstream.explain(err)
	default:
		return cmp.Or(x.keep(ctx, answer), x.upstream.explain(err))
	}
}

// keep stores an answer that was handed back.
func (x *exchange) keep(ctx context.Context, answer canonical.Turn) error {
	opts := history.AppendOptions{Parent: x.thread.at}
	if x.thread.inConversation {
		outliving := *x.call
		outliving.ctx = ctx
		at, err := x.unchangedTip(&outliving)
		if err != nil {
			return err
		}
		opts.IfHead = &at.head
	}
	done, err := x.thread.chat.AppendWith(ctx, opts, answer)
	if err == nil {
		x.response.turn = done.Turns[0]
	}
	return err
}

// unchangedTip fails if the conversation's items have changed since the request came. Another request's
// input is no item yet, so of two requests at once the first to be answered wins. A partial answer to an
// earlier try of this request gives way too.
func (x *exchange) unchangedTip(c *call) (tip, error) {
	at, err := c.tipOf(x.thread.chat)
	isEarlierTry := at.last.Partial && at.last.Parent == x.thread.at
	if err == nil && at.last.Seq != x.thread.follows && !isEarlierTry {
		return tip{}, errConflict
	}
	return at, err
}
