package server

import (
	"cmp"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// A response is an answer, or one that is expected.
type response struct {
	turnRef
	mark responseMark
	turn canonical.Turn
}

func (r *response) isStored() bool { return r.turn.Seq > 0 }

type responseJSON struct {
	ID                string          `json:"id"`
	Object            string          `json:"object"`
	CreatedAt         int64           `json:"created_at"`
	CompletedAt       int64           `json:"completed_at,omitzero"`
	Status            string          `json:"status"`
	Error             *failureJSON    `json:"error"`
	IncompleteDetails *incompleteJSON `json:"incomplete_details"`
	Model             string          `json:"model"`
	Output            []itemJSON      `json:"output"`
	Usage             *usageJSON      `json:"usage"`

	Conversation *referenceJSON    `json:"conversation,omitzero"`
	Previous     *string           `json:"previous_response_id"`
	Instructions *string           `json:"instructions"`
	Metadata     map[string]string `json:"metadata"`
	Store        bool              `json:"store"`
	Background   bool              `json:"background"`
	Truncation   string            `json:"truncation"`
	Tools        []jsontext.Value  `json:"tools"`
	settingsJSON
}

// settingsJSON are the settings that a response repeats from its request.
type settingsJSON struct {
	MaxOutputTokens   jsontext.Value `json:"max_output_tokens"`
	ParallelToolCalls jsontext.Value `json:"parallel_tool_calls"`
	Reasoning         jsontext.Value `json:"reasoning"`
	Temperature       jsontext.Value `json:"temperature"`
	Text              jsontext.Value `json:"text"`
	ToolChoice        jsontext.Value `json:"tool_choice"`
	TopP              jsontext.Value `json:"top_p"`
	User              jsontext.Value `json:"user,omitzero"`
}

const defaultSettings = `{"parallel_tool_calls":true,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","top_p":1}`

type referenceJSON struct {
	ID string `json:"id"`
}

type failureJSON struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type incompleteJSON struct {
	Reason string `json:"reason"`
}

type usageJSON struct {
	Input        int `json:"input_tokens"`
	InputDetails struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	Output        int `json:"output_tokens"`
	OutputDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
	Total int `json:"total_tokens"`
}

// json returns a stored response, or else one that is in progress.
func (r *response) json() responseJSON {
	out := responseJSON{
		ID: r.responseID(), Object: "response", CreatedAt: r.mark.Created, Status: inProgress, Model: r.turn.Origin.Model,
		Previous: orNull(r.mark.Previous), Metadata: maps.Clone(r.turn.Metadata), Store: !r.mark.NotStored, Truncation: r.mark.Truncation,
	}
	maps.DeleteFunc(out.Metadata, func(key, _ string) bool { return isMark(key) })
	if r.mark.InConversation {
		out.Conversation = &referenceJSON{r.conversation}
	}
	out.setSetup(cmp.Or(r.turn.Setup, &canonical.Setup{}), r.mark.SystemLines)
	if r.isStored() {
		out.Output = r.output()
		out.setOutcome(&r.turn)
	}
	return out
}

func (r *response) output() []itemJSON {
	var output []itemJSON
	for _, it := range itemsOf(r.conversation, &r.turn) {
		if r.mark.NotStored && it.Kind == opaqueItem { // it will come back as it is, with nothing here to give the upstream its own id
			it.id = cmp.Or(it.block(0).Wire.ItemID, it.id)
		}
		output = append(output, it.json(r.mark.Encrypted))
	}
	return output
}

func (out *responseJSON) setSetup(setup *canonical.Setup, systemLines int) {
	lines := strings.Split(setup.System, "\n")
	kept := min(max(len(lines)-systemLines, 0), len(lines))
	out.Instructions = orNull(strings.Join(lines[:kept], "\n"))
	// Both are JSON objects, and each member takes any value.
	_ = unmarshal([]byte(defaultSettings), &out.settingsJSON)
	_ = unmarshal(setup.Settings, &out.settingsJSON)
	if len(setup.Tools) > 0 {
		var body struct {
			Tools []jsontext.Value `json:"tools"`
		}
		exportTo(&body, setup.Tools, placeholder)
		out.Tools = body.Tools
	}
}

func (out *responseJSON) setOutcome(t *canonical.Turn) {
	out.Usage = &usageJSON{Input: t.Usage.Input, Output: t.Usage.Output, Total: t.Usage.Input + t.Usage.Output}
	out.Usage.InputDetails.Cached = t.Usage.CacheRead
	out.Usage.InputDetails.CacheWrite = t.Usage.CacheWrite
	out.Usage.OutputDetails.Reasoning = t.Usage.Reasoning

	out.Status = incomplete
	switch reason := provider.StopReasonOf(*t); {
	case reason == provider.StopLength:
		out.IncompleteDetails = &incompleteJSON{"max_output_tokens"}
	case reason == provider.StopCut:
		out.Error = &failureJSON{"server_error", "the answer was cut off"}
	case reason == provider.StopRefused && t.Stop != completed: // a refusal in words is a whole answer
		out.IncompleteDetails = &incompleteJSON{"content_filter"}
	default:
		out.Status = completed
		out.CompletedAt = t.Time.Unix()
	}
}
