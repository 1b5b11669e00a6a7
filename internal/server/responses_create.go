package server

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/histstore/histstore/history"
)

func (c *apiCall) createResponse() error {
	req, err := c.readRequest()
	if err != nil {
		return err
	}
	up, err := c.upstreamFor(req.Model)
	if err != nil {
		return err
	}
	in, err := c.readInput("input", req.Input)
	if err != nil {
		return err
	}
	if err := req.checkFor(up, in); err != nil {
		return err
	}
	setup, err := req.setupFor(up)
	if err != nil {
		return err
	}
	th, err := c.threadOf(req, in)
	if err != nil {
		return err
	}
	release, err := c.waitFor(th)
	if err != nil {
		return err
	}
	defer release()

	key, earlier, err := c.keyOfAnswer(th, req)
	if err != nil {
		return err
	}
	if earlier != nil {
		return c.resend(earlier, req.Stream)
	}
	if err := c.place(th, req, in, setup); err != nil {
		return err
	}
	x := &exchange{apiCall: c, thread: th, upstream: up}
	x.response = req.expected(turnRef{th.chat.ID(), key}, up, setup)
	x.export = history.ExportOptions{
		At: th.asked, Model: req.Model, Setup: setup, ToolChoice: req.toolChoice(), Stream: req.Stream,
		FitWindow: req.Truncation == "auto", Continue: true, Cache: up.Cache, Models: c.opts.Models,
	}
	return x.respond()
}

// waitFor lets the requests for one conversation run in turn, and likewise the tries of one Idempotency-Key.
// Others in a chain run at once, as their answers are branches.
func (c *apiCall) waitFor(th *thread) (release func(), err error) {
	switch {
	case th.inConversation:
		return c.lock(th.chat.ID())
	case c.r.Header.Get(idempotencyHeader) != "":
		return c.lock(c.newName("lock"))
	default:
		return func() {}, nil
	}
}

// keyOfAnswer returns the key to store the answer under, or else the response that an earlier try with
// this Idempotency-Key got. A try whose answer was cut off is passed over.
func (c *apiCall) keyOfAnswer(th *thread, req *request) (key string, earlier *response, err error) {
	if c.r.Header.Get(idempotencyHeader) == "" {
		return randomName(), nil, nil
	}
	for try := 0; ; try++ {
		key = c.newName("answer " + strconv.Itoa(try))
		t, err := th.chat.TurnByKey(c.ctx, key)
		if errors.Is(err, history.ErrNotFound) {
			return key, nil, nil
		}
		if err != nil {
			return "", nil, err
		}
		mark, _ := markOf[responseMark](&t, responseKey)
		switch {
		case mark.Body != req.digest:
			return "", nil, errKeyReused
		case !t.Partial && !isDeleted(&t):
			return "", &response{turnRef{th.chat.ID(), key}, mark, t}, nil
		}
	}
}

func (c *apiCall) resend(r *response, streamed bool) error {
	c.w.Header().Set("Idempotent-Replayed", "true")
	if !streamed {
		return c.reply(r.json())
	}
	newEventStream(c, r).finish(nil)
	return nil
}

// respond asks the model, and tells the client.
func (x *exchange) respond() error {
	if x.export.Stream {
		x.events = newEventStream(x.apiCall, &x.response)
	}
	err := x.answer()
	if !x.response.isStored() {
		x.abandon(x.thread)
	}
	switch {
	case err == nil && x.events == nil:
		return x.reply(x.response.json())
	case err == nil:
		x.events.finish(nil)
	case x.status == http.StatusOK: // the stream has begun
		x.events.finish(x.explain(err))
	default:
		return err
	}
	return nil
}
