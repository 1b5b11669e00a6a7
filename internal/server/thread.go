package server

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store/memory"
)

const conversationHeader = "Histstore-Conversation"

// A thread is where a response is stored: a conversation, or a chain.
type thread struct {
	h    *history.History
	chat *history.Conversation

	inConversation bool
	follows        int // in a conversation, the seq of the last turn that counted when the request came

	previous canonical.Turn   // in a chain, the answer to go on from, or zero for the root
	copies   []canonical.Turn // what a new chain begins with, before the input
	owner    string           // of those copies
	isNew    bool             // the chain was made for this request

	asked int // the seq of the turn to answer, once the input is stored
}

// threadOf decides where a response goes. It stores nothing.
func (c *apiCall) threadOf(req *request, in input) (*thread, error) {
	named := c.r.Header.Get(conversationHeader)
	namesHistory := req.conversationID != "" || req.Previous != ""
	switch {
	case named != "" && namesHistory:
		return nil, invalid(conversationHeader, "it is for a request with the whole history, and no conversation or previous_response_id")
	case isChain(named) || isChain(req.conversationID):
		return nil, errChain
	case named != "":
		return c.threadIn(c.h, named), nil
	case req.conversationID != "":
		th := c.threadIn(c.h, req.conversationID)
		th.inConversation = true
		return c.detachedIfNotStored(req, th)
	case req.Previous != "":
		return c.threadAfter(req)
	}
	// A client that sends the whole history goes on in the chain that it came from, which so has each turn once.
	for _, ref := range slices.Backward(in.echoed) {
		if isChain(ref.conversation) && req.isStored() {
			return c.threadIn(c.h, ref.conversation), nil
		}
	}
	return c.newChain(req), nil
}

func (c *apiCall) threadIn(h *history.History, id string) *thread {
	return &thread{h: h, chat: c.openLogged(h, id)}
}

func (c *apiCall) newChain(req *request) *thread {
	if !req.isStored() {
		// With one name for all, a history has the same call ids in each request, and prompt caches hit.
		return c.threadIn(history.New(memory.New()), chainPrefix+"unstored")
	}
	th := c.threadIn(c.h, chainPrefix+c.newName("chain"))
	th.isNew = true
	return th
}

func (c *apiCall) threadAfter(req *request) (*thread, error) {
	previous, err := c.findResponse(req.Previous)
	if err != nil {
		return nil, previousNotFound(err)
	}
	if isChain(previous.conversation) {
		th := c.threadIn(c.h, previous.conversation)
		th.previous = previous.turn
		return c.detachedIfNotStored(req, th)
	}
	// The request does not name the conversation, so it must not add to it.
	chat := c.h.Conversation(previous.conversation)
	last, err := c.onLiveBranch(chat, previous.turn)
	if err != nil {
		return nil, previousNotFound(orNotFound(err, "response", req.Previous))
	}
	info, err := chat.Info(c.ctx)
	if err != nil {
		return nil, err
	}
	turns, err := collect(chat.Turns(c.ctx, history.TurnsOptions{Before: last.Seq + 1}))
	if err != nil {
		return nil, err
	}
	th := c.newChain(req)
	th.copies = copiesOf(turns, 1, 1)
	th.owner = info.Owner
	return th, nil
}

// detachedIfNotStored moves a thread into a copy in memory, if the request must leave no trace.
func (c *apiCall) detachedIfNotStored(req *request, th *thread) (*thread, error) {
	if req.isStored() {
		return th, nil
	}
	whole, err := th.chat.Dump(c.ctx)
	if err != nil {
		return nil, orNotFound(err, "conversation", th.chat.ID())
	}
	th.h = history.New(memory.New())
	th.chat = th.h.Conversation(whole.ID)
	_, err = th.h.Import(c.ctx, whole, history.ImportOptions{})
	return th, err
}

// keep stores an answer that was handed back: it was cut off, or the head had moved.
func (th *thread) keep(c *apiCall, answer canonical.Turn) (canonical.Turn, error) {
	opts := history.AppendOptions{Parent: th.asked}
	if th.inConversation {
		now, err := th.unchangedTip(c)
		if err != nil {
			return canonical.Turn{}, err
		}
		opts.IfHead = &now.head
	}
	done, err := th.chat.AppendWith(c.ctx, opts, answer)
	if err != nil {
		return canonical.Turn{}, err
	}
	return done.Turns[0], nil
}

// unchangedTip fails if the conversation's items have changed since the request came. Another request's
// input is no item yet, so of two requests at once the first to be answered wins. A partial answer to an
// earlier try of this request gives way too.
func (th *thread) unchangedTip(c *apiCall) (tip, error) {
	now, err := c.tipOf(th.chat)
	isEarlierTry := now.last.Partial && now.last.Parent == th.asked
	if err == nil && now.last.Seq != th.follows && !isEarlierTry {
		return tip{}, errConflict
	}
	return now, err
}

// abandon removes a chain whose first request got no answer, as nothing could refer to it.
func (c *apiCall) abandon(th *thread) {
	if !th.isNew {
		return
	}
	late, cancel := c.withGrace()
	defer cancel()
	if err := th.chat.Delete(late.ctx); err != nil {
		c.note("cause", err.Error())
	}
}
