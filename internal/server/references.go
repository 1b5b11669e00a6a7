package server

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

func (r inputReader) resolveAll(param string, list jsontext.Value) ([]jsontext.Value, error) {
	var items []jsontext.Value
	if err := unmarshal(list, &items); err != nil {
		return nil, invalid(param, "want a list of items")
	}
	for i := range items {
		var err error
		items[i], err = r.resolve(items[i], fmt.Sprintf("%s[%d]", param, i))
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

// resolve returns an item with this server's ids replaced by what they stand for.
func (r inputReader) resolve(raw jsontext.Value, param string) (jsontext.Value, error) {
	var sent struct {
		Type    string `json:"type"`
		Role    string `json:"role"`
		ID      string `json:"id"`
		Request string `json:"approval_request_id"`
	}
	err := unmarshal(raw, &sent)
	isUntyped := sent.Type == "" && sent.Role == ""
	if err != nil || isUntyped && sent.ID == "" {
		return nil, invalid(param, `want an item: an object with a "type" or a "role"`)
	}
	if sent.Type == "item_reference" || isUntyped {
		it, err := r.item(sent.ID)
		if err != nil {
			return nil, err
		}
		spelled := it.json(false)
		sent.Type = spelled.Type
		sent.Role = spelled.Role
		raw, err = marshal(spelled)
		if err != nil {
			return nil, err
		}
	}
	// The ids of a model's items stay for now, to find the answer that they echo.
	isClientsMessage := sent.Role != "" && sent.Role != string(canonical.RoleAssistant)
	isReply := strings.HasSuffix(sent.Type, "_output") || strings.HasSuffix(sent.Type, "_response")
	hasOurID := isOurs(sent.ID) || isOurs(sent.Request)
	if hasOurID && (isClientsMessage || isReply) {
		return r.withUpstreamsIDs(raw, sent.ID, sent.Request)
	}
	return raw, nil
}

// withUpstreamsIDs returns a client's item without an id of this server's. If it is an approval, it names its request as the upstream does.
func (r inputReader) withUpstreamsIDs(raw jsontext.Value, id, requestID string) (jsontext.Value, error) {
	var members map[string]jsontext.Value
	if err := unmarshal(raw, &members); err != nil {
		return nil, err
	}
	if isOurs(id) {
		delete(members, "id")
	}
	if isOurs(requestID) {
		request, err := r.item(requestID)
		if err != nil {
			return nil, err
		}
		if request.Kind == opaqueItem {
			members["approval_request_id"], _ = marshal(request.block(0).Wire.ItemID) // it is a string
		}
	}
	return marshal(members)
}

func (r inputReader) item(id string) (item, error) {
	ref, name, ok := parseItemID(id)
	if !ok {
		return item{}, notFound("item", id)
	}
	t, err := r.turn(ref)
	if err != nil {
		return item{}, err
	}
	if t != nil {
		if it, found := findItem(itemsOf(ref.conversation, t), name); found {
			return it, nil
		}
	}
	return item{}, notFound("item", id)
}

// turn returns nil if there is none.
func (r inputReader) turn(ref turnRef) (*canonical.Turn, error) {
	if t, known := r.found[ref]; known {
		return t, nil
	}
	t, err := r.current(ref)
	switch {
	case errors.Is(err, history.ErrNotFound):
		r.found[ref] = nil
	case err != nil:
		return nil, err
	default:
		r.found[ref] = &t
	}
	return r.found[ref], nil
}

// current returns a turn as later requests may use it: without what has been deleted.
func (r inputReader) current(ref turnRef) (canonical.Turn, error) {
	if isChain(ref.conversation) {
		t, err := r.turnAt(ref)
		if isDeleted(&t) {
			return canonical.Turn{}, history.ErrNotFound
		}
		return t, err
	}
	chat := r.h.Conversation(ref.conversation)
	if r.live[chat.ID()] == nil {
		r.live[chat.ID()] = map[string]int{}
		for t, err := range chat.Turns(r.ctx, history.TurnsOptions{SkipAttachments: true}) {
			if err != nil {
				return t, impossibleAsNotFound(err)
			}
			r.live[chat.ID()][identityOf(&t).Key] = t.Seq
		}
	}
	seq, isLive := r.live[chat.ID()][ref.key]
	if !isLive {
		return canonical.Turn{}, history.ErrNotFound
	}
	return chat.Turn(r.ctx, seq)
}
