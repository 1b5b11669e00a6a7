package migrations

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// A modelStep gathers one answer of a model and the results of its calls. Its methods
// take a part's provider metadata, in which the AI SDK keeps signatures and item ids.
type modelStep struct {
	blocks  []canonical.Block
	results []canonical.Block // those that follow the whole answer
	format  provider.Format   // of the provider that signed a part, if one did

	summary   []*jsonx.Value // the parts so far of OpenAI's latest reasoning item
	encrypted *jsonx.Value   // its encrypted content
	itemID    *jsonx.Value   // its id

	hasAppCall bool // it has a call that the app runs, and not the provider
	endsAtText bool // it has a call of version 4, so a text begins the next step
	partial    bool
}

// aiSDKProviders are the keys of provider metadata that can be read, and the members
// by which each shows that a part came from its provider. Others, such as cache
// settings, are the app's and show nothing.
var aiSDKProviders = []struct {
	keys   []string
	format provider.Format
	marks  []string
}{
	{[]string{"anthropic"}, provider.Anthropic, []string{"signature", "redactedData"}},
	{[]string{"amazonBedrock", "bedrock"}, provider.Bedrock, []string{"signature", "redactedContent", "redactedData"}},
	{[]string{"google", "googleVertex", "vertex"}, provider.Gemini, []string{"thoughtSignature"}},
	{[]string{"openai", "azure"}, provider.OpenAIResponses, []string{"itemId", "reasoningEncryptedContent"}},
}

// claim returns the format and the metadata of the provider that made a part. A turn has
// one format, so what a second provider says of the same step is not returned.
func (s *modelStep) claim(metadata *jsonx.Value) (provider.Format, *jsonx.Value) {
	for _, p := range aiSDKProviders {
		own := metadata.Any(p.keys...)
		marked := slices.ContainsFunc(p.marks, func(name string) bool { return !own.Get(name).Empty() })
		if marked && s.takes(p.format) {
			return p.format, own
		}
	}
	return "", nil
}

// takes makes format the step's, unless it has another. It reports whether it is now.
func (s *modelStep) takes(format provider.Format) bool {
	s.format = cmp.Or(s.format, format)
	return s.format == format
}

func (s *modelStep) add(b canonical.Block) {
	s.endReasoningItem()
	s.blocks = append(s.blocks, b)
}

// addSigned adds a block whose signature, if it has one, is for format alone.
func (s *modelStep) addSigned(format provider.Format, b canonical.Block) {
	if !s.takes(format) {
		b.Signature = ""
	}
	s.add(b)
}

func (s *modelStep) addText(text, metadata *jsonx.Value) {
	if metadata.Get("anthropic", "type").Str() == "compaction" && s.addCompaction(text) {
		return
	}
	format, own := s.claim(metadata)
	b := canonical.Text(text.Str())
	b.Signature = own.Get("thoughtSignature").Str()
	if b.Text == "" && b.Signature == "" {
		return
	}
	if format == provider.OpenAIResponses {
		b = responsesText(b, own.Get("itemId"), own.Get("phase"))
	}
	s.add(b)
}

// addCompaction adds Anthropic's own summary, which the SDK keeps as a text. It reports whether it could.
func (s *modelStep) addCompaction(text *jsonx.Value) bool {
	content := jsonx.List(typed("compaction", "content", text))
	t, err := decodeOne(provider.Anthropic, wireMessage("assistant", "content", content))
	if err != nil || len(t.Blocks) != 1 || !s.takes(provider.Anthropic) {
		return false
	}
	s.add(t.Blocks[0])
	return true
}

func (s *modelStep) addFile(b canonical.Block, metadata *jsonx.Value) {
	_, own := s.claim(metadata)
	b.Signature = own.Get("thoughtSignature").Str()
	s.add(b)
}

func (s *modelStep) addReasoning(text, metadata *jsonx.Value) {
	format, own := s.claim(metadata)
	signature := own.Any("signature", "thoughtSignature").Str()
	switch redacted := own.Any("redactedContent", "redactedData").Str(); {
	case format == provider.OpenAIResponses:
		s.addSummary(text, own)
	case redacted != "":
		s.add(redactedBlock(redacted))
	case text.Str() != "" || signature != "":
		s.add(reasoningBlock(text.Str(), signature))
	}
}

// addSummary adds to a reasoning item of OpenAI, for each of whose summaries the SDK has a part.
func (s *modelStep) addSummary(text, own *jsonx.Value) {
	id := own.Get("itemId")
	if id.Empty() || id.Str() != s.itemID.Str() {
		s.endReasoningItem()
	}
	if !id.Empty() {
		s.itemID = id
	}
	if encrypted := own.Get("reasoningEncryptedContent"); !encrypted.Empty() {
		s.encrypted = encrypted
	}
	if !text.Empty() {
		s.summary = append(s.summary, typed("summary_text", "text", text))
	}
}

func (s *modelStep) endReasoningItem() {
	if s.itemID == nil && s.encrypted == nil {
		return
	}
	item := typed("reasoning", "id", s.itemID)
	item = with(item, "summary", jsonx.List(s.summary...))
	item = with(item, "encrypted_content", s.encrypted)
	s.blocks = append(s.blocks, responsesBlock(item, reasoningBlock("", s.encrypted.Str())))
	s.summary = nil
	s.encrypted = nil
	s.itemID = nil
}

// addCall adds a call. One that the provider ran becomes a function's, as the SDK has reshaped
// its result. Its signature and its item id were for another kind of block, and are left out.
func (s *modelStep) addCall(call canonical.Block, byProvider bool, metadata *jsonx.Value) {
	if !byProvider {
		_, own := s.claim(metadata)
		call.Signature = own.Get("thoughtSignature").Str()
		call.Wire.ItemID = own.Get("itemId").Str()
		s.hasAppCall = true
	}
	s.add(call)
}

// addResult adds a result where the model saw it: at once if the provider ran the tool, and after
// the answer if the app did. None may part a call of the app from its own result.
func (s *modelStep) addResult(result canonical.Block) {
	if s.hasAppCall {
		s.results = append(s.results, result)
	} else {
		s.add(result)
	}
}

// turns returns the step's turns, which are none if it is empty. whole has what the message
// says of them, and source is the format of those that no provider made.
func (s *modelStep) turns(whole canonical.Turn, source string) []canonical.Turn {
	s.endReasoningItem()
	whole.Blocks = slices.Concat(s.blocks, s.results)
	if len(whole.Blocks) == 0 {
		return nil
	}
	whole.Origin.Format = cmp.Or(string(s.format), whole.Origin.Format, source)
	whole.Partial = whole.Partial || s.partial
	turns := splitAnswer(whole)
	for i := range turns {
		if turns[i].Role != canonical.RoleAssistant {
			turns[i].Origin.Format = source
			turns[i].Partial = false
		}
	}
	return turns
}
