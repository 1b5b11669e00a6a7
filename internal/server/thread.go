package server

import (
	"context"
	"slices"
	"strings"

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
	isNew    bool             // the chain was made for this request

	at int // the seq of the turn to answer, once the input is stored
}

// threadOf decides where a response goes. It stores nothing.
func (c *call) threadOf(req *request, in input) (*thread, error) {
	named := c.r.Header.Get(conversationHeader)
	switch {
	case named != "" && req.conversationID+req.Previous != "":
		return nil, invalid(conversationHeader, "it is for a request with the whole history, and no conversation or previous_response_id")
	case named != "":
		return c.threadIn(c.h, named), nil
	case req.conversationID != "":
		th := c.threadIn(c.h, req.conversationID)
		th.inConversation = true
		return th, c.detachUnless(req.isStored(), th)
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

func (c *call) threadIn(h *history.History, id string) *thread {
	return &thread{h: h, chat: c.working(h, id)}
}

func (c *call) newChain(req *request) *thread {
	if !req.isStored() {
		// With one name for all, a history has the same call ids in each request, and prompt caches hit.
		return c.threadIn(history.New(memory.New()), chainPrefix+"unstored")
	}
	th := c.threadIn(c.h, chainPrefix+c.newName("chain"))
	th.isNew = true
	return th
}

func (c *call) threadAfter(req *request) (*thread, error) {
	previous, err := c.findResponse(req.Previous)
	if err != nil {
		return nil, previousNotFound(err)
	}
	if !previous.mark.InConversation {
		th := c.threadIn(c.h, previous.conversation)
		th.previous = previous.turn
		return th, c.detachUnless(req.isStored(), th)
	}
	// The request does not name the conversation, so it must not add to it.
	chat := c.h.Conversation(previous.conversation)
	last, err := c.onLiveBranch(chat, previous.turn)
	if err != nil {
		return nil, previousNotFound(orNotFound(err, "response", req.Previous))
	}
	turns, err := collect(chat.Turns(c.ctx, history.TurnsOptions{Before: last.Seq + 1}))
	th := c.newChain(req)
	th.copies = copiesOf(turns, 1, 1)
	return th, err
}

// detachUnless moves a thread into a copy in memory, for a request that must leave no trace.
func (c *call) detachUnless(isStored bool, th *thread) error {
	if isStored {
		return nil
	}
	whole, err := th.chat.Dump(c.ctx)
	if err != nil {
		return orNotFound(err, "conversation", th.chat.ID())
	}
	th.h = history.New(memory.New())
	th.chat = th.h.Conversation(whole.ID)
	_, err = th.h.Import(c.ctx, whole, history.ImportOptions{})
	return err
}

// place stores a request's input, unless an earlier try has. It also gives setup its system prompt.
func (c *call) place(th *thread, req *request, in input, setup *canonical.Setup) error {
	for i := range in.turns {
		in.turns[i].Setup = setup
	}
	if th.inConversation {
		return c.placeInConversation(th, req, in, setup)
	}
	return c.placeInChain(th, req, in, setup)
}

var errNoInput = invalid("input", "there is nothing to answer: want a text or a list of items")

func (c *call) placeInConversation(th *thread, req *request, in input, setup *canonical.Setup) error {
	at, err := c.tipOrCreate(th.chat)
	if err != nil {
		return err
	}
	turns, err := withoutResent(c.backFrom(th.chat, at.last.Seq), in.after(th.chat, &at.last))
	if err != nil {
		return err
	}
	setup.System, err = systemPrompt(req.Instructions, c.walk(th.chat, at.turns()), each(turns))
	if err != nil {
		return err
	}
	digest := digestOf(req.Input)
	th.follows = at.last.Seq
	th.at = at.triedAt(digest)
	switch {
	case th.at > 0:
		return nil
	case len(turns) == 0 && at.last.Seq == 0:
		return errNoInput
	case len(turns) == 0:
		th.at = at.last.Seq
		return nil
	}
	setMark(&turns[len(turns)-1], inputKey, inputMark{Digest: digest, Turns: len(turns)})
	done, err := th.chat.AppendWith(c.ctx, at.appendOptions(), withKeys(turns, randomName())...)
	th.at = done.Head.Seq
	return err
}

// tipOrCreate makes a conversation with an app's own id at its first use. An id of the
// server's or of OpenAI's is not made again: the app expects a history there.
func (c *call) tipOrCreate(chat *history.Conversation) (tip, error) {
	at, err := c.tipOf(chat)
	if !isNotFound(err) || strings.HasPrefix(chat.ID(), conversationPrefix) {
		return at, err
	}
	if err := chat.Create(c.ctx, canonical.Labels{}); err != nil {
		return tip{}, orNotFound(err, "conversation", chat.ID())
	}
	return c.tipOf(chat)
}

// placeInChain leaves it to an import to find the turns that are stored already.
func (c *call) placeInChain(th *thread, req *request, in input, setup *canonical.Setup) error {
	earlier := c.backFrom(th.chat, th.previous.Seq)
	if th.copies != nil {
		earlier = reversed(each(th.copies))
	}
	turns, err := withoutResent(earlier, in.after(th.chat, &th.previous))
	if err != nil {
		return err
	}
	setup.System, err = systemPrompt(req.Instructions, reversed(earlier), each(turns))
	turns = slices.Concat(th.copies, turns)
	th.copies = nil
	switch {
	case err != nil:
		return err
	case len(turns) == 0 && th.previous.Seq == 0:
		return errNoInput
	case len(turns) == 0:
		th.at = th.previous.Seq
		return nil
	}
	opts := history.ImportOptions{Branch: true, After: th.previous.Seq}
	done, err := th.h.Import(c.ctx, canonical.Conversation{ID: th.chat.ID(), Turns: turns}, opts)
	th.at = done.Seq
	th.isNew = th.isNew && done.Created
	return orNotFound(err, "conversation", th.chat.ID())
}

// after returns the input less an echo of the answer that it follows, which clients often send beside its results.
func (in input) after(chat *history.Conversation, answer *canonical.Turn) []canonical.Turn {
	if len(in.turns) > 0 && in.echoed[0] == (turnRef{chat.ID(), identityOf(answer).Key}) {
		return in.turns[1:]
	}
	return in.turns
}

// systemPrompt joins instructions and the system messages that a history begins with. To OpenAI
// both count, but an export's prompt takes the place of those messages.
func systemPrompt(instructions string, history ...turnSeq) (string, error) {
	if instructions == "" {
		return "", nil
	}
	prompt := instructions
	for _, turns := range history {
		for t, err := range turns {
			if err != nil || t.Role != canonical.RoleSystem {
				return prompt, err
			}
			prompt += "\n\n" + t.Text()
		}
	}
	return prompt, nil
}

// abandon removes a chain whose first request got no answer, as nothing could refer to it.
func (c *call) abandon(th *thread) {
	if !th.isNew {
		return
	}
	ctx, cancel := c.pastTheEnd()
	defer cancel()
	if err := th.chat.Delete(ctx); err != nil {
		c.note("cause", err.Error())
	}
}

// pastTheEnd returns a context for what must be stored even if the client has left or the time is up.
func (c *call) pastTheEnd() (context.Context, context.CancelFunc) {
	deadline, _ := c.ctx.Deadline()
	return context.WithDeadline(context.WithoutCancel(c.ctx), deadline.Add(graceTimeout))
}
