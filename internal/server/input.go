package server

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// An input is the items that a client sent, as turns.
type input struct {
	turns []canonical.Turn
	// echoed has the stored turn that each of them hands back, or zero.
	echoed []turnRef
}

// An inputReader finds what a client's items refer to. It reads each turn once.
type inputReader struct {
	*call
	found map[turnRef]*canonical.Turn // nil for one that is not there
}

// readInput reads a text or a list of items. param is its name in the request.
func (c *call) readInput(param string, value jsontext.Value) (input, error) {
	if !isGiven(value) {
		return input{}, nil
	}
	r := inputReader{c, map[turnRef]*canonical.Turn{}}
	var items any = value
	if value.Kind() != '"' {
		resolved, err := r.resolveAll(param, value)
		if len(resolved) == 0 {
			return input{}, err
		}
		items = resolved
	}
	turns, err := decode("", items, nil)
	if err != nil {
		return input{}, invalid(param, "%v", err)
	}
	in := input{turns, make([]turnRef, len(turns))}
	for i := range turns {
		turns[i].Setup = nil
		if turns[i].Role != canonical.RoleAssistant {
			continue
		}
		in.echoed[i], err = r.restore(&turns[i])
		if err != nil {
			return input{}, err
		}
	}
	return in, nil
}

// decode reads a Responses request with that input and those other members.
func decode(model string, input any, members map[string]jsontext.Value) ([]canonical.Turn, error) {
	body, err := marshal(struct {
		Model   string                    `json:"model"` // a body with none would be taken for an app's document
		Input   any                       `json:"input"`
		Members map[string]jsontext.Value `json:",embed"`
	}{model, input, members})
	if err != nil {
		return nil, err
	}
	decoded, err := provider.Decode(provider.OpenAIResponses, body)
	return decoded.Turns, err
}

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
	if err := unmarshal(raw, &sent); err != nil || sent.Type+sent.Role+sent.ID == "" {
		return nil, invalid(param, `want an item: an object with a "type" or a "role"`)
	}
	if sent.Type == "item_reference" || sent.Type+sent.Role == "" {
		it, err := r.item(sent.ID)
		if err != nil {
			return nil, err
		}
		return marshal(it.json(false))
	}
	if _, _, isOurs := parseItemID(sent.Request); isOurs {
		return r.withUpstreamsID(raw, sent.Request)
	}
	return raw, nil
}

// withUpstreamsID returns an approval that names its request as the upstream knows that.
func (r inputReader) withUpstreamsID(approval jsontext.Value, id string) (jsontext.Value, error) {
	request, err := r.item(id)
	if err != nil || request.Kind != opaqueItem {
		return approval, err
	}
	var members struct {
		Request string         `json:"approval_request_id"`
		Rest    jsontext.Value `json:",embed"`
	}
	if err := unmarshal(approval, &members); err != nil {
		return nil, err
	}
	members.Request = request.block(0).Wire.ItemID
	return marshal(members)
}

func (r inputReader) item(id string) (item, error) {
	ref, name, isOurs := parseItemID(id)
	if !isOurs {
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
