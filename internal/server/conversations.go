package server

import (
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

type conversationJSON struct {
	ID        string            `json:"id"`
	Object    string            `json:"object"`
	CreatedAt int64             `json:"created_at"`
	Metadata  map[string]string `json:"metadata"`
}

type deletedJSON struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Deleted bool   `json:"deleted"`
}

// conversation returns the one that the path names.
func (c *apiCall) conversation() *history.Conversation { return c.openLogged(c.h, c.r.PathValue("id")) }

// openLogged returns the conversation that the call is about, and names it in the log.
func (c *apiCall) openLogged(h *history.History, id string) *history.Conversation {
	c.note("conversation", id[:min(len(id), maxLoggedName)])
	return h.Conversation(id)
}

// maxLoggedName bounds what a client can put in the log.
const maxLoggedName = 512

func (c *apiCall) replyConversation(chat *history.Conversation) error {
	info, err := chat.Info(c.ctx)
	if err != nil {
		return orNotFound(err, "conversation", chat.ID())
	}
	return c.reply(conversationJSON{info.ID, "conversation", info.Created.Unix(), info.Metadata})
}

func (c *apiCall) createConversation() error {
	var body struct {
		Items    jsontext.Value    `json:"items"`
		Metadata map[string]string `json:"metadata"`
	}
	digest, err := c.readJSON(&body)
	if err != nil {
		return err
	}
	in, err := c.readInput("items", body.Items)
	if err != nil {
		return err
	}
	chat := c.openLogged(c.h, conversationPrefix+c.newName("conversation "+digest))
	labels := canonical.Labels{Metadata: body.Metadata}
	if len(in.turns) == 0 {
		err = chat.Create(c.ctx, labels)
	} else {
		whole := canonical.Conversation{ID: chat.ID(), Labels: labels, Turns: withKeys(in.turns, c.newName("items"))}
		_, err = c.h.Import(c.ctx, whole, history.ImportOptions{})
	}
	if err != nil {
		return err
	}
	return c.replyConversation(chat)
}

func (c *apiCall) getConversation() error { return c.replyConversation(c.conversation()) }

// updateConversation replaces all of the metadata.
func (c *apiCall) updateConversation() error {
	var body struct {
		Metadata jsontext.Value `json:"metadata"`
	}
	if _, err := c.readJSON(&body); err != nil {
		return err
	}
	var metadata map[string]string
	if err := unmarshal(body.Metadata, &metadata); err != nil {
		return invalid("metadata", "want an object of strings, or null")
	}
	chat := c.conversation()
	info, err := chat.Info(c.ctx)
	if err != nil {
		return orNotFound(err, "conversation", chat.ID())
	}
	change := history.LabelChange{Metadata: map[string]string{}}
	for key := range info.Metadata {
		change.Metadata[key] = ""
	}
	maps.Copy(change.Metadata, metadata)
	if err := chat.Label(c.ctx, change); err != nil {
		return err
	}
	return c.replyConversation(chat)
}

func (c *apiCall) deleteConversation() error {
	chat := c.conversation()
	if err := chat.Delete(c.ctx); err != nil {
		return orNotFound(err, "conversation", chat.ID())
	}
	return c.reply(deletedJSON{chat.ID(), "conversation.deleted", true})
}
