package server

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

const (
	defaultPageSize = 20
	maxPageSize     = 100
)

// A page is the part of a list that a query asks for.
type page struct {
	after      string // the id of the last item of the page before
	limit      int
	descending bool
}

func (c *apiCall) readPage() (page, error) {
	query := c.r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPageSize)))
	if err != nil || limit < 1 || limit > maxPageSize {
		return page{}, invalid("limit", "want a number from 1 to %d", maxPageSize)
	}
	order := cmp.Or(query.Get("order"), "desc")
	if order != "asc" && order != "desc" {
		return page{}, invalid("order", "want asc or desc")
	}
	return page{after: query.Get("after"), limit: limit, descending: order == "desc"}, nil
}

const encryptedReasoning = "reasoning.encrypted_content"

func (c *apiCall) includesEncrypted() bool {
	query := c.r.URL.Query()
	return slices.Contains(query["include"], encryptedReasoning) || slices.Contains(query["include[]"], encryptedReasoning)
}

type listJSON struct {
	Object  string     `json:"object"`
	Data    []itemJSON `json:"data"`
	FirstID *string    `json:"first_id"`
	LastID  *string    `json:"last_id"`
	HasMore bool       `json:"has_more"`
}

func listOf(items []itemJSON, hasMore bool) listJSON {
	list := listJSON{Object: "list", Data: items, HasMore: hasMore}
	if len(items) > 0 {
		list.FirstID = &items[0].ID
		list.LastID = &items[len(items)-1].ID
	}
	return list
}

// replyPage sends a page of the items of turns, which are in the page's order and without their attachments.
func (c *apiCall) replyPage(chat *history.Conversation, p page, turns turnSeq) error {
	var spelled []itemJSON
	begun := p.after == ""
	for t, err := range turns {
		if err != nil {
			return err
		}
		items := itemsOf(chat.ID(), &t)
		if p.descending {
			slices.Reverse(items)
		}
		for _, it := range items {
			if !begun {
				begun = it.id == p.after
				continue
			}
			if len(spelled) == p.limit {
				return c.reply(listOf(spelled, true))
			}
			if slices.ContainsFunc(t.Blocks, lacksBytes) {
				t, err = chat.Turn(c.ctx, t.Seq) // the items point at t
				if err != nil {
					return err
				}
			}
			spelled = append(spelled, it.json(c.includesEncrypted()))
		}
	}
	if !begun {
		return notFound("item", p.after)
	}
	return c.reply(listOf(spelled, false))
}

// lacksBytes reports whether a block has an attachment that was skipped in reading.
func lacksBytes(b canonical.Block) bool {
	return b.Media != nil && b.Media.Hash != "" || slices.ContainsFunc(b.Content, lacksBytes)
}
