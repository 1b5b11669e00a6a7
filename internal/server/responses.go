package server

import (
	"errors"
	"net/http"

	"github.com/histstore/histstore/history"
)

// findResponse returns the stored response with that id.
func (c *apiCall) findResponse(id string) (*response, error) {
	ref, ok := parseResponseID(id)
	if !ok {
		return nil, notFound("response", id)
	}
	t, err := c.turnAt(ref)
	if err != nil {
		return nil, orNotFound(err, "response", id)
	}
	mark, isResponse := markOf[responseMark](&t, responseKey)
	if !isResponse || isDeleted(&t) {
		return nil, notFound("response", id)
	}
	return &response{ref, mark, t}, nil
}

// previousNotFound gives the error the code by which clients know to send the whole history.
func previousNotFound(err error) error {
	if !isNotFound(err) {
		return err
	}
	return &apiError{Status: http.StatusNotFound, Code: "previous_response_not_found", Param: "previous_response_id", Message: err.Error()}
}

// response returns the one that the path names, and its conversation.
func (c *apiCall) response() (*response, *history.Conversation, error) {
	r, err := c.findResponse(c.r.PathValue("id"))
	if err != nil {
		return nil, nil, err
	}
	return r, c.openLogged(c.h, r.conversation), nil
}

func (c *apiCall) getResponse() error {
	r, _, err := c.response()
	if err != nil {
		return err
	}
	if c.r.URL.Query().Get("stream") == "true" {
		return unsupported("stream", "resuming the stream of a response")
	}
	r.mark.Encrypted = r.mark.Encrypted || c.includesEncrypted()
	return c.reply(r.json())
}

// listInputItems lists all that a response followed, the items of earlier responses too.
func (c *apiCall) listInputItems() error {
	r, chat, err := c.response()
	if err != nil {
		return err
	}
	page, err := c.readPage()
	if err != nil {
		return err
	}
	turns := c.backFrom(chat, r.turn.Parent)
	if !page.descending {
		turns = reversed(turns)
	}
	return c.replyPage(chat, page, turns)
}

// deleteResponse hides a response. Its turn stays for those that followed it, until a chain has no response left.
func (c *apiCall) deleteResponse() error {
	r, chat, err := c.response()
	if err != nil {
		return err
	}
	if _, err := chat.Note(c.ctx, r.turn.Seq, map[string]string{deletedNote: "true"}); err != nil {
		return err
	}
	if isChain(chat.ID()) {
		if err := c.deleteIfUnused(chat); err != nil && !errors.Is(err, history.ErrNotFound) {
			return err
		}
	}
	return c.reply(deletedJSON{r.responseID(), "response.deleted", true})
}

func (c *apiCall) deleteIfUnused(chain *history.Conversation) error {
	for t, err := range c.walk(chain, history.TurnsOptions{All: true, Reverse: true, SkipAttachments: true}) {
		if err != nil {
			return err
		}
		if t.Metadata[responseKey] != "" && !isDeleted(&t) {
			return nil
		}
	}
	return chain.Delete(c.ctx)
}
