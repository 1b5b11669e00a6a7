package lint

import (
	"cmp"
	"path"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

var itemPrefixes = map[string]string{"function_call": "fc", "message": "msg", "reasoning": "rs"}

const longestItemID = 64

func checkItemIDs(c *checker) {
	reasoned := false // in this run of the model's items
	for _, m := range c.messages {
		kind, id := cmp.Or(m.str("type"), "message"), m.get("id")
		reasoned = m.role == assistant && (reasoned || kind == "reasoning")
		prefix, known := itemPrefixes[kind]
		switch {
		case !known || id.Str() == "" || m.str("type") == "" && !isMessageItem(m):
		case !strings.HasPrefix(id.Str(), prefix) || len(id.Str()) > longestItemID:
			c.report(failIf(kind == "function_call"), "OR4", id, "the item id "+quote(id.Str())+" must begin with "+quote(prefix)+" and have at most 64 characters", "leave the id out")
		case m.role == assistant && !reasoned && !c.model.is("gpt-3", "gpt-4"):
			c.warn("OR6", id, "the item has an id, but not the reasoning item that it may have come with", "send that reasoning item before it, or leave the id out")
		}
	}
}

func checkReasoningItems(c *checker) {
	stateless := c.body.Get("store").Kind() == jsonx.Bool && !c.body.Get("store").True()
	for i, m := range c.messages {
		if m.str("type") != "reasoning" {
			continue
		}
		if next := c.messages[min(i+1, len(c.messages)-1)]; m.str("id") != "" && (next == m || next.role != assistant || next.str("id") == "") {
			c.warn("OR5", m.node, "the reasoning is not followed by the item that it came with", "send that item next, with its id, or leave the reasoning out")
		}
		// Other hosts of this API send reasoning as plain text.
		switch sealed := m.str("encrypted_content"); {
		case sealed == "" && stateless:
			c.report(failIf(c.model.openAI()), "OR7", m.node, `with "store":false, reasoning needs its encrypted_content`, `ask for it with "include":["reasoning.encrypted_content"], or leave the item out`)
		case sealed != "" && c.model.openAI() && !strings.HasPrefix(sealed, "gAAAA"):
			c.warn("OR8", m.get("encrypted_content"), "the encrypted content does not look like OpenAI's own", "send reasoning only to the provider that made it")
		}
		if m.Get("summary").Kind() != jsonx.Array {
			c.fail("OR10", m.get("summary"), "the reasoning has no summary", `send "summary":[]`)
		}
	}
}

var recordings = words(".mp3 .wav .ogg .flac .m4a .mp4 .mov .webm")

func checkItemContent(c *checker) {
	for m, p := range c.everyPart {
		switch kind := p.str("type"); {
		case m.role == assistant && strings.HasPrefix(kind, "input_"):
			c.fail("OR9", p.node, "an assistant's message holds a part of type "+quote(kind), "use output_text, or a plain string")
		case m.role != assistant && kind == "output_text":
			c.fail("OR9", p.node, "output_text stands in a message that is not the assistant's", "use input_text")
		case recordings.has(path.Ext(p.str("file_url"))):
			c.warn(ruleMedia, p.get("file_url"), "by its name the file is audio or video, which is not taken", "send a document, such as a PDF, or a transcript as text")
		}
	}
	for _, result := range c.parts(resultPart) {
		if result.value.Missing() && result.str("type") == "function_call_output" {
			c.fail(ruleShape, result.value, "the item has no output", `send a string, even ""`)
		}
	}
}

// checkCallRuns holds for DeepSeek's host of this API, which turns items into
// chat messages: a message between a call and its output parts them.
func checkCallRuns(c *checker) {
	if !c.model.is("deepseek") {
		return
	}
	open := map[string]bool{}
	for _, m := range c.messages {
		if call := m.first(callPart); call != nil {
			open[call.id] = true
		} else if result := m.first(resultPart); result != nil {
			delete(open, result.id)
		} else if len(open) > 0 {
			c.fail("OR2", m.node, "the item stands between a call and its output, which this model does not allow", "move it to before the calls, or to after their outputs")
		}
	}
}
