package migrations

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

func isLLxprtLine(v *jsonx.Value) bool {
	return hasAll(v, "v", "seq", "type", "payload")
}

func isLLxprtMessage(v *jsonx.Value) bool { return hasAll(v, "speaker", "blocks") }

func readLLxprt(in *input, messages []message) ([]canonical.Turn, error) {
	return eachMessage(messages, func(m message) ([]canonical.Turn, error) {
		return oneOrNone(in.llxprtTurn(m, canonical.Origin{}))
	})
}

// llxprtLog replays an llxprt-code recording.
type llxprtLog struct {
	*input
	session
	origin canonical.Origin // who answers now
	depth  int              // the items of the history, as a rewind counts them
}

func openLLxprtLog(in *input) logReader { return &llxprtLog{input: in} }

func (l *llxprtLog) line(v *jsonx.Value, number int) error {
	payload := v.Get("payload")
	switch kind := keyword(v.Get("type")); kind {
	case "session_start":
		if id := payload.Get("sessionId").Str(); id != l.ID {
			_ = l.flush()
			l.start(id, number, payload.Get("startTime"))
			setMetadata(&l.Metadata, directoryKey, cmp.Or(payload.Get("cwd"), payload.Get("workspaceDirs").First()).Str())
		}
		fallthrough
	case "provider_switch":
		l.origin = canonical.Origin{Provider: payload.Get("provider").Str(), Model: payload.Get("model").Str()}
	case "content", "compressed":
		turn, err := l.llxprtTurn(message{Value: payload.Any("content", "summary"), line: number}, l.origin)
		if err != nil {
			return err
		}
		if kind == "compressed" {
			turn.Summary = true
			l.depth = 0
		}
		turn.Time = cmp.Or(turn.Time, timeOf(v.Get("ts")))
		l.push(turn)
		l.depth++
	case "rewind":
		return l.rewind(payload)
	case "session_event", "directories_changed", "session_metadata", "session_named", "session_forked",
		"checkpoint_created", "checkpoint_renamed", "checkpoint_deleted":
		l.skip(kind + " line")
	default:
		l.unknown(number, kind)
	}
	return nil
}

func (l *llxprtLog) rewind(payload *jsonx.Value) error {
	n, err := wholeNumber(payload, "itemsRemoved")
	for range min(n, l.depth) {
		l.head = l.turn(l.head).Parent
		l.depth--
	}
	if l.depth == 0 {
		l.head = 0 // what a summary replaced does not come back
	}
	return err
}

func (l *llxprtLog) flush() error {
	l.yieldSession(&l.session)
	*l = llxprtLog{input: l.input}
	return nil
}

// persistedLLxprt adds what a saved session says besides its history.
func persistedLLxprt(c *found, doc *jsonx.Value) {
	c.branch = c.ID != "" // compression rewrites the file
	c.Created = timeOf(doc.Get("createdAt"))
	setMetadata(&c.Metadata, toolKey, llxprt)
	// These are the last that the session used. Others may have made earlier turns.
	setMetadata(&c.Metadata, "provider", doc.Get("metadata", "provider").Str())
	setMetadata(&c.Metadata, "model", doc.Get("metadata", "model").Str())
}

// llxprtTurn reads a message, which llxprt calls an IContent. origin is who answers, if the content does not say.
func (in *input) llxprtTurn(m message, origin canonical.Origin) (canonical.Turn, error) {
	role, err := roleOf(m.Get("speaker").Str())
	if err != nil {
		return canonical.Turn{}, err
	}
	meta := m.Get("metadata")
	t := canonical.Turn{
		Role:   role,
		Key:    meta.Get("turnId").Str(),
		Time:   timeOf(meta.Get("timestamp")),
		Origin: canonical.Origin{Format: llxprt},
	}
	if role == canonical.RoleAssistant {
		t.Origin.Provider = cmp.Or(meta.Get("provider").Str(), origin.Provider)
		t.Origin.Model = cmp.Or(meta.Get("model").Str(), origin.Model)
		t.Origin.Format = llxprtFormat(t.Origin.Provider, m.Get("blocks").Items())
		usage := meta.Get("usage")
		t.Usage = canonical.Usage{
			Input:     usage.Get("promptTokens").Int(),
			Output:    usage.Get("completionTokens").Int(),
			CacheRead: usage.Get("cachedTokens").Int(),
		}
		t.Stop = meta.Any("stopReason", "finishReason").Str()
	}
	t.Blocks = in.llxprtBlocks(m)
	return t, nil
}

// llxprtBlocks puts media that follows a result into that result.
func (in *input) llxprtBlocks(m message) []canonical.Block {
	var blocks []canonical.Block
	for _, v := range items(m.Get("blocks")) {
		block, known := llxprtBlock(v)
		last := len(blocks) - 1
		afterResult := last >= 0 && blocks[last].Kind == canonical.KindResult
		switch {
		case !known:
			in.unknown(m.line, v.Get("type").Str())
		case afterResult && block.Kind == canonical.KindMedia:
			blocks[last].Content = append(blocks[last].Content, block)
		default:
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// llxprtFormat goes by the provider or, if none is named, by Claude's signed thinking.
func llxprtFormat(name string, blocks []*jsonx.Value) string {
	isSignedThinking := func(b *jsonx.Value) bool {
		return b.Get("sourceField").Str() == "thinking" && !b.Get("signature").Empty()
	}
	if name == "" && slices.ContainsFunc(blocks, isSignedThinking) {
		return string(provider.Anthropic)
	}
	return providerFormat(name, llxprt)
}

func llxprtBlock(v *jsonx.Value) (canonical.Block, bool) {
	switch keyword(v.Get("type")) {
	case "text":
		return canonical.Text(v.Get("text").Literal()), true
	case "code":
		return canonical.Text(fenced(v.Get("language").Str(), v.Get("code").Str())), true
	case "tool_call":
		return canonical.Call(v.Get("id").Str(), v.Get("name").Str(), arguments(v.Get("parameters"))), true
	case "tool_response":
		b := canonical.Block{Kind: canonical.KindResult, RawID: v.Get("callId").Str(), Name: v.Get("toolName").Str()}
		b.Content = appendText(nil, v.Get("result").Literal())
		b.IsError = !v.Get("error").Empty()
		if b.IsError && v.Get("error").Literal() != b.Output() {
			b.Content = appendText(b.Content, v.Get("error").Literal())
		}
		return b, true
	case "thinking":
		return reasoningBlock(v.Get("thought").Str(), cmp.Or(v.Get("signature").Str(), v.Get("encryptedContent").Str())), true
	case "media":
		var data, url string
		if keyword(v.Get("encoding")) == "url" {
			url = v.Get("data").Str()
		} else {
			data = v.Get("data").Str()
		}
		return mediaBlock(v.Get("mimeType").Str(), data, url, v.Get("filename").Str()), true
	}
	return canonical.Block{}, false
}
