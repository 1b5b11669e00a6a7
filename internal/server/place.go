package server

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// place stores a request's input, unless an earlier try has. It also gives setup its system prompt.
func (c *apiCall) place(th *thread, req *request, in input, setup *canonical.Setup) error {
	for i := range in.turns {
		in.turns[i].Setup = setup
	}
	if th.inConversation {
		return c.placeInConversation(th, req, in, setup)
	}
	return c.placeInChain(th, req, in, setup)
}

var errNoInput = invalid("input", "there is nothing to answer: want a text or a list of items")

func (c *apiCall) placeInConversation(th *thread, req *request, in input, setup *canonical.Setup) error {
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
	th.asked = at.triedAt(digest)
	switch {
	case th.asked > 0:
		return nil
	case len(turns) == 0 && at.last.Seq == 0:
		return errNoInput
	case len(turns) == 0:
		th.asked = at.last.Seq
		return nil
	}
	setMark(&turns[len(turns)-1], inputKey, inputMark{Digest: digest, Turns: len(turns)})
	done, err := th.chat.AppendWith(c.ctx, at.appendOptions(), withKeys(turns, randomName())...)
	th.asked = done.Head.Seq
	return err
}

// tipOrCreate makes a conversation with an app's own id at its first use. An id of the
// server's or of OpenAI's is not made again: the app expects a history there.
func (c *apiCall) tipOrCreate(chat *history.Conversation) (tip, error) {
	at, err := c.tipOf(chat)
	if !isNotFound(err) || strings.HasPrefix(chat.ID(), conversationPrefix) {
		return at, err
	}
	if err := chat.Create(c.ctx, canonical.Labels{}); err != nil {
		return tip{}, orNotFound(err, "conversation", chat.ID())
	}
	return c.tipOf(chat)
}

// placeInChain stores the input by an import, which finds the turns that are stored already.
func (c *apiCall) placeInChain(th *thread, req *request, in input, setup *canonical.Setup) error {
	earlier := c.backFrom(th.chat, th.previous.Seq)
	if th.copies != nil {
		earlier = reversed(each(th.copies))
	}
	turns, err := withoutResent(earlier, in.after(th.chat, &th.previous))
	if err != nil {
		return err
	}
	setup.System, err = systemPrompt(req.Instructions, reversed(earlier), each(turns))
	if err != nil {
		return err
	}
	turns = slices.Concat(th.copies, turns)
	th.copies = nil
	switch {
	case len(turns) == 0 && th.previous.Seq == 0:
		return errNoInput
	case len(turns) == 0:
		th.asked = th.previous.Seq
		return nil
	}
	chain := canonical.Conversation{ID: th.chat.ID(), Labels: canonical.Labels{Owner: th.owner}, Turns: turns}
	done, err := th.h.Import(c.ctx, chain, history.ImportOptions{Branch: true, After: th.previous.Seq})
	th.asked = done.Seq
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
func systemPrompt(instructions string, parts ...turnSeq) (string, error) {
	if instructions == "" {
		return "", nil
	}
	prompt := instructions
	for _, turns := range parts {
		for t, err := range turns {
			if err != nil || t.Role != canonical.RoleSystem {
				return prompt, err
			}
			prompt += "\n\n" + t.Text()
		}
	}
	return prompt, nil
}
