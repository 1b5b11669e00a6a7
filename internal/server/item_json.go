package server

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// The statuses of items and responses.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

const (
	functionCall = "function_call"
	customCall   = "custom_tool_call"
)

// itemJSON is an item as the API has it.
type itemJSON struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Status string `json:"status,omitzero"`

	Role    string     `json:"role,omitzero"`
	Phase   string     `json:"phase,omitzero"`
	Content []partJSON `json:"content,omitzero"`

	Summary          []partJSON `json:"summary,omitzero"`
	EncryptedContent string     `json:"encrypted_content,omitzero"`

	CallID    string  `json:"call_id,omitzero"`
	Name      string  `json:"name,omitzero"`
	Namespace string  `json:"namespace,omitzero"`
	Arguments *string `json:"arguments,omitzero"`
	Input     *string `json:"input,omitzero"`  // of a custom tool
	Output    any     `json:"output,omitzero"` // a string, or parts
	Result    string  `json:"result,omitzero"` // an image, in base64

	Rest jsontext.Value `json:",embed"` // of an opaque item
}

// arrivedJSON is what the server reads of an item's own template.
type arrivedJSON struct {
	Type      string `json:"type"`
	Role      string `json:"role"`
	Phase     string `json:"phase"`
	Namespace string `json:"namespace"`
}

// readTemplate reads into v what a template of t holds, if that is in this API's terms. v keeps what the template lacks.
func readTemplate(t *canonical.Turn, template string, v any) {
	if isNative(t) && template != "" {
		_ = unmarshal(provider.WireJSON(template), v) // a member of an odd type is as good as none
	}
}

// spellItems returns the items of a turn. With encrypted, reasoning has what a client needs to hand the turn back.
func spellItems(conversation string, t *canonical.Turn, encrypted bool) []itemJSON {
	spelled := []itemJSON{}
	for _, it := range itemsOf(conversation, t) {
		spelled = append(spelled, it.json(encrypted))
	}
	return spelled
}

func (it item) json(encrypted bool) itemJSON {
	var out itemJSON
	switch it.Kind {
	case messageItem:
		out = it.message()
	case reasoningItem:
		out = it.reasoning(encrypted)
	case callItem:
		out = spellCall(it.turn, it.block(0))
		if out.Type == functionCall && strings.TrimSpace(*out.Arguments) == "" {
			out.setArguments("{}") // some servers send none, which clients cannot parse
		}
	case resultItem:
		out = it.result()
	case imageItem:
		out = itemJSON{Type: "image_generation_call", Result: it.block(0).Media.Data}
	default:
		out = it.opaque()
	}
	out.ID = it.id
	if it.Kind != reasoningItem && it.Kind != opaqueItem {
		out.Status = it.status()
	}
	return out
}

func (it item) status() string {
	if it.turn.Partial {
		return incomplete
	}
	return completed
}

func (it item) message() itemJSON {
	arrived := arrivedJSON{Role: string(it.turn.Role)}
	if it.turn.Role == canonical.RoleTool {
		arrived.Role = string(canonical.RoleUser)
	}
	readTemplate(it.turn, cmp.Or(it.block(0).Wire.Item, it.turn.Wire), &arrived)
	out := itemJSON{Type: "message", Role: arrived.Role, Phase: arrived.Phase}
	for i := range it.Blocks {
		out.Content = append(out.Content, spellPart(it.turn, it.block(i)))
	}
	return out
}

func (it item) reasoning(encrypted bool) itemJSON {
	out := itemJSON{Type: "reasoning", Summary: []partJSON{}}
	if !it.isCarrier() && it.block(0).Text != "" {
		out.Summary = []partJSON{summaryPart(it.block(0).Text)}
	}
	if encrypted {
		out.EncryptedContent = envelopeOf(it)
	}
	return out
}

func (it item) result() itemJSON {
	b := it.block(0)
	arrived := arrivedJSON{Type: "function_call_output"}
	readTemplate(it.turn, b.Wire.Form, &arrived)
	out := itemJSON{Type: arrived.Type, CallID: callID(it.turn, b), Output: b.Output()}
	if !slices.ContainsFunc(b.Content, func(part canonical.Block) bool { return part.Kind == canonical.KindMedia }) {
		return out
	}
	var parts []partJSON
	for i := range b.Content {
		if kindOf(it.turn, &b.Content[i]) == messageItem {
			parts = append(parts, spellPart(it.turn, &b.Content[i]))
		}
	}
	out.Output = parts
	return out
}

func (it item) opaque() itemJSON {
	var arrived struct {
		Type string         `json:"type"`
		ID   jsontext.Value `json:"id"` // so that it is not among the rest
		Rest jsontext.Value `json:",embed"`
	}
	readTemplate(it.turn, it.block(0).Wire.Item, &arrived)
	return itemJSON{Type: cmp.Or(arrived.Type, it.block(0).Name), Rest: arrived.Rest}
}

func spellCall(t *canonical.Turn, b *canonical.Block) itemJSON {
	out := declaredAs(t, b)
	out.CallID = callID(t, b)
	out.setArguments(b.Arguments)
	return out
}

func (out *itemJSON) setArguments(arguments string) {
	switch out.Type {
	case customCall:
		out.Input = &arguments
	case functionCall:
		out.Arguments = &arguments
	default: // the local shell's are an object
		out.Rest, _ = marshal(map[string]jsontext.Value{"action": jsontext.Value(arguments)}) // none, if it was cut off
	}
}

// declaredAs returns the type, name and namespace under which the client knows the tool of a call.
func declaredAs(t *canonical.Turn, b *canonical.Block) itemJSON {
	if isNative(t) && b.Wire.Form != "" {
		var arrived arrivedJSON
		readTemplate(t, b.Wire.Form, &arrived)
		return itemJSON{Type: cmp.Or(arrived.Type, functionCall), Name: b.Name, Namespace: arrived.Namespace}
	}
	plain := itemJSON{Type: functionCall, Name: b.Name}
	if t.Setup == nil || !slices.ContainsFunc(t.Setup.Tools, hasOwnCalls) {
		return plain
	}
	// Any other format had the tool as a plain function. An export knows the way back.
	var body struct {
		Input []struct {
			Type      string `json:"type"`
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"input"`
	}
	exportTo(&body, t.Setup.Tools, canonical.Assistant("", canonical.Call("", b.Name, "{}")))
	for _, sent := range body.Input {
		if sent.Type == customCall || sent.Namespace != "" && sent.Type == functionCall {
			return itemJSON{Type: sent.Type, Name: sent.Name, Namespace: sent.Namespace}
		}
	}
	return plain
}

// hasOwnCalls reports whether an entry of a request's tools is called otherwise than as a plain function.
func hasOwnCalls(tool canonical.Tool) bool {
	var declared toolJSON
	_ = unmarshal(provider.WireJSON(tool.Wire.Form), &declared) // a tool with no form is a function
	return declared.Type == "custom" || declared.Type == "namespace"
}

// exportTo reads into body a Responses request with those tools and that last turn. It leaves body alone if there can be none.
func exportTo(body any, tools []canonical.Tool, last canonical.Turn) {
	opts := provider.EncodeOptions{Setup: &canonical.Setup{Tools: tools}}
	encoded, err := provider.Encode(provider.OpenAIResponses, []canonical.Turn{placeholder, last}, opts)
	if err == nil {
		_ = unmarshal(encoded.Body, body) // an export has the format's shape
	}
}

// placeholder is the history of an export that is made only for its tools, its settings or its URL.
var placeholder = canonical.User("?")
