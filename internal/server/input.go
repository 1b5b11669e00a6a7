package server

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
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
	*apiCall
	found map[turnRef]*canonical.Turn // nil for one that is not there
	live  map[string]map[string]int   // for each conversation, the seqs of its live turns by the keys in their items' ids
}

// readInput reads a text or a list of items. param is its name in the request.
func (c *apiCall) readInput(param string, value jsontext.Value) (input, error) {
	if !isGiven(value) {
		return input{}, nil
	}
	r := inputReader{c, map[turnRef]*canonical.Turn{}, map[string]map[string]int{}}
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
