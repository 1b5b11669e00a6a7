package server

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

const repairsHeader = "Histstore-Repairs"

// An exchange is a request whose input is stored, on its way to an answer.
type exchange struct {
	*apiCall
	thread   *thread
	upstream *upstream
	export   history.ExportOptions
	response response
	events   *eventStream // nil unless the client asked for a stream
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
	// The answer is stored if the head stays where the export found it, but it may have moved before that.
	if x.thread.inConversation {
		if _, err := x.thread.unchangedTip(x.apiCall); err != nil {
			return err
		}
	}
	x.reportRepairs(exported.Report)
	for _, name := range passedOn { // an earlier try may have passed on those of its refusal
		x.w.Header().Del(name)
	}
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
	}
	if len(repairs) > 0 {
		x.w.Header().Set(repairsHeader, strings.Join(repairs, ", "))
	}
}

// store reads an answer into the thread. If it breaks off, what had come is stored, and the error returned too.
func (x *exchange) store(exported *history.Request, body io.Reader) error {
	late, cancel := x.withGrace()
	defer cancel()
	opts := history.ResponseOptions{Key: x.response.key, Metadata: x.response.turn.Metadata, AnyHead: !x.thread.inConversation}
	if x.events != nil {
		opts.OnEvent = x.events.translate
	}
	done, err := x.thread.chat.AppendResponseWith(late.ctx, exported, body, opts)
	if len(done.Turns) == 0 {
		return x.upstream.readError(err)
	}
	answer := done.Turns[0]
	_, headMoved := errors.AsType[*history.ConflictError](err)
	var cut error
	switch {
	case err == nil:
		x.response.turn = answer
		return nil
	case errors.Is(err, history.ErrKeyReused): // another replica has answered a try with this Idempotency-Key
		return errConflict
	case headMoved: // perhaps only to another request's input
	case !answer.Partial:
		return err
	case len(itemsOf("", &answer)) == 0:
		return x.upstream.readError(err)
	default:
		cut = x.upstream.readError(err)
	}
	kept, err := x.thread.keep(late, answer)
	if err != nil {
		return err
	}
	x.response.turn = kept
	return cut
}
