package server

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// changeItems runs change on the conversation that the path names, in turn with its other requests.
func (c *apiCall) changeItems(change func(*history.Conversation, tip) error) error {
	chat := c.conversation()
	if isChain(chat.ID()) {
		return errChain
	}
	release, err := c.lock(chat.ID())
	if err != nil {
		return err
	}
	defer release()
	at, err := c.tipOf(chat)
	if err != nil {
		return err
	}
	return change(chat, at)
}

func (c *apiCall) addItems() error {
	var body struct {
		Items jsontext.Value `json:"items"`
	}
	if _, err := c.readJSON(&body); err != nil {
		return err
	}
	return c.changeItems(func(chat *history.Conversation, at tip) error { return c.appendItems(chat, at, body.Items) })
}

func (c *apiCall) appendItems(chat *history.Conversation, at tip, items jsontext.Value) error {
	in, err := c.readInput("items", items)
	if err != nil {
		return err
	}
	if len(in.turns) == 0 {
		return invalid("items", "want at least one item")
	}
	done, err := chat.AppendWith(c.ctx, at.appendOptions(), withKeys(in.turns, c.newName("items"))...)
	if errors.Is(err, history.ErrKeyReused) {
		return errKeyReused
	}
	if err != nil {
		return err
	}
	var added []itemJSON
	for i := range done.Turns {
		added = append(added, spellItems(chat.ID(), &done.Turns[i], c.includesEncrypted())...)
	}
	return c.reply(listOf(added, false))
}

// withKeys gives turns keys that begin with name. Unlike minted keys, those are short and indexed.
func withKeys(turns []canonical.Turn, name string) []canonical.Turn {
	for i := range turns {
		turns[i].Key = name + strconv.Itoa(i)
	}
	return turns
}

func (c *apiCall) listItems() error {
	chat := c.conversation()
	at, err := c.tipOf(chat)
	if err != nil {
		return err
	}
	page, err := c.readPage()
	if err != nil {
		return err
	}
	opts := at.turns()
	opts.Reverse = page.descending
	if page.after != "" {
		last, err := c.liveItem(chat, at, page.after)
		if err != nil {
			return err
		}
		if page.descending {
			opts.Before = last.turn.Seq + 1
		} else {
			opts.After = last.turn.Seq - 1
		}
	}
	return c.replyPage(chat, page, c.walk(chat, opts))
}

func (c *apiCall) getItem() error {
	chat := c.conversation()
	at, err := c.tipOf(chat)
	if err != nil {
		return err
	}
	it, err := c.liveItem(chat, at, c.r.PathValue("item"))
	if err != nil {
		return err
	}
	return c.reply(it.json(c.includesEncrypted()))
}

// liveItem returns the item of a conversation that has that id.
func (c *apiCall) liveItem(chat *history.Conversation, at tip, id string) (item, error) {
	ref, name, ok := parseItemID(id)
	if !ok || ref.conversation != chat.ID() {
		return item{}, notFound("item", id)
	}
	t, err := c.turnAt(ref)
	if err == nil {
		t, err = c.onLiveBranch(chat, t)
	}
	if err != nil {
		return item{}, orNotFound(err, "item", id)
	}
	it, found := findItem(itemsOf(chat.ID(), &t), name)
	if !found || t.Seq > at.last.Seq {
		return item{}, notFound("item", id)
	}
	return it, nil
}
