package server

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// A request asks for a response.
type request struct {
	// These members are the server's business.
	Model         string            `json:"model"`
	Input         jsontext.Value    `json:"input"`
	Instructions  string            `json:"instructions"`
	Conversation  jsontext.Value    `json:"conversation"`
	Previous      string            `json:"previous_response_id"`
	Store         *bool             `json:"store"`
	Stream        bool              `json:"stream"`
	StreamOptions jsontext.Value    `json:"stream_options"`
	Background    bool              `json:"background"`
	Include       []string          `json:"include"`
	Metadata      map[string]string `json:"metadata"`
	Truncation    string            `json:"truncation"`

	// Settings are all the others, the tools among them. An export fits them to the upstream.
	Settings map[string]jsontext.Value `json:",embed"`

	digest         string
	conversationID string
}

func (req *request) isStored() bool { return req.Store == nil || *req.Store }

// toolJSON is what the server reads of a tool.
type toolJSON struct {
	Type          string         `json:"type"`
	Authorization jsontext.Value `json:"authorization"`
	Headers       jsontext.Value `json:"headers"`
}

func (c *apiCall) readRequest() (*request, error) {
	req := &request{Settings: map[string]jsontext.Value{}}
	var err error
	req.digest, err = c.readJSON(req)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(req.Settings, func(_ string, value jsontext.Value) bool { return !isGiven(value) })
	req.conversationID, err = conversationIDOf(req.Conversation)
	switch {
	case err != nil:
		return nil, err
	case req.Model == "":
		return nil, invalid("model", "want the name of a model")
	case slices.ContainsFunc(slices.Collect(maps.Keys(req.Metadata)), isMark):
		return nil, invalid("metadata", "keys that begin with %q are the server's", markPrefix)
	case req.Background:
		return nil, unsupported("background", "a background response")
	case req.conversationID != "" && req.Previous != "":
		return nil, invalid("previous_response_id", "it cannot be used with a conversation")
	case !slices.Contains([]string{"", "auto", "disabled"}, req.Truncation):
		return nil, invalid("truncation", "want auto or disabled")
	case !slices.Contains([]provider.ToolChoice{"", provider.ChooseAuto, provider.ChooseNone, provider.ChooseRequired}, req.toolChoice()):
		return nil, invalid("tool_choice", "want auto, none, required or an object")
	}
	return req, nil
}

func conversationIDOf(value jsontext.Value) (string, error) {
	if !isGiven(value) {
		return "", nil
	}
	var named struct {
		ID string `json:"id"`
	}
	var into any = &named
	if value.Kind() == '"' {
		into = &named.ID
	}
	if err := unmarshal(value, into); err != nil || named.ID == "" {
		return "", invalid("conversation", `want an id, or an object with an "id"`)
	}
	return named.ID, nil
}

const storedCredentials = "a credential in the body, which would be stored with the request,"

// checkFor refuses what an export could only leave out, although the answer depends on it.
func (req *request) checkFor(up *upstream, in input) error {
	for _, name := range []string{"api_key", "headers", "extra_headers"} { // as gateways take them
		if req.Settings[name] != nil {
			return unsupported(name, storedCredentials)
		}
	}
	if err := req.checkTools(up); err != nil || up.isNative() {
		return err
	}
	if req.Settings["prompt"] != nil {
		return up.lacks("prompt", "a stored prompt")
	}
	hasFileID := func(t canonical.Turn) bool { return isNative(&t) && slices.ContainsFunc(t.Blocks, isHeldByProvider) }
	if slices.ContainsFunc(in.turns, hasFileID) {
		return up.lacks("input", "a file_id in the place of an attachment's data or URL")
	}
	return nil
}

// isHeldByProvider reports whether a block has an attachment that only a provider's id names.
func isHeldByProvider(b canonical.Block) bool {
	hasOnlyID := b.Media != nil && cmp.Or(b.Media.Data, b.Media.URL, b.Text) == ""
	return hasOnlyID || slices.ContainsFunc(b.Content, isHeldByProvider)
}

// clientTools are the types of tool that any format can carry.
var clientTools = []string{"function", "custom", "namespace"}

func (req *request) checkTools(up *upstream) error {
	if req.Settings["tools"] == nil {
		return nil
	}
	var tools []toolJSON
	if err := unmarshal(req.Settings["tools"], &tools); err != nil {
		return invalid("tools", "want a list of tools")
	}
	for i, tool := range tools {
		param := fmt.Sprintf("tools[%d]", i)
		switch {
		case tool.Type == "":
			return invalid(param, `want an object with a "type"`)
		case !up.isNative() && !slices.Contains(clientTools, tool.Type):
			return up.lacks(param, fmt.Sprintf("a tool of the type %.50q", tool.Type))
		case isGiven(tool.Authorization) || isGiven(tool.Headers):
			return unsupported(param, storedCredentials)
		}
	}
	return nil
}

// setupFor returns all that the request says beside its history and its instructions. Nothing carries over from an earlier one.
func (req *request) setupFor(up *upstream) (*canonical.Setup, error) {
	if tools := req.Settings["tools"]; tools != nil {
		if _, err := provider.DecodeTools(provider.OpenAIResponses, tools); err != nil {
			return nil, invalid("tools", "%v", err)
		}
	}
	if up.isNative() { // the state is kept here, so the upstream keeps none and hands its reasoning over
		include := req.Include
		if !slices.Contains(include, encryptedReasoning) {
			include = append(slices.Clip(include), encryptedReasoning)
		}
		req.Settings["store"] = jsontext.Value("false")
		req.Settings["include"], _ = marshal(include) // it holds only strings
	}
	turns, err := decode(req.Model, placeholder.Text(), req.Settings)
	if err != nil {
		return nil, invalid("", "%v", err)
	}
	setup := turns[0].Setup
	setup.Models = map[string]string{string(up.Format): req.Model}
	return setup, nil
}

// toolChoice returns the choice if that is a word, such as "required". An export finds any choice in the setup
// by itself, unless the request has no input and so ends with an answer.
func (req *request) toolChoice() provider.ToolChoice {
	var word provider.ToolChoice
	_ = unmarshal(req.Settings["tool_choice"], &word) // anything else is no word
	return word
}

// expected returns the response as far as it is known before the model answers.
func (req *request) expected(ref turnRef, up *upstream, setup *canonical.Setup) response {
	mark := responseMark{
		Created:        time.Now().Unix(),
		InConversation: req.conversationID != "",
		Previous:       req.Previous,
		NotStored:      !req.isStored(),
		Encrypted:      !req.isStored() || slices.Contains(req.Include, encryptedReasoning),
		Truncation:     cmp.Or(req.Truncation, "disabled"),
		SystemLines:    strings.Count(setup.System[len(req.Instructions):], "\n"),
		Input:          digestOf(req.Input),
		Body:           req.digest,
	}
	origin := canonical.Origin{Format: string(up.Format), Model: req.Model}
	turn := canonical.Turn{Role: canonical.RoleAssistant, Origin: origin, Setup: setup, Metadata: req.Metadata}
	setMark(&turn, responseKey, mark)
	return response{ref, mark, turn}
}
