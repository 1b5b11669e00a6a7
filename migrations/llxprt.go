package migrations

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

func isLLxprtLine(v *jsonx.Value) bool {
	return v.Get("v") != nil && v.Get("seq") != nil && v.Get("type") != nil && v.Get("payload") != nil
}

// llxprtLog replays an llxprt-code recording.
type llxprtLog struct {
	*input
	session
	origin canonical.Origin // who answers now
	depth  int              // the items of the history, as a rewind counts them
}

func (l *llxprtLog) line(v *jsonx.Value, number int) error {
	payload := v.Get("payload")
	switch kind := word(v.Get("type")); kind {
	case "session_start":
		if id := payload.Get("sessionId").Str(); id != l.ID {
			_ = l.flush()
			l.ID, l.session.line, l.Created = id, number, timeOf(payload.Get("startTime"))
		}
		fallthrough
	case "provider_switch":
		l.origin = canonical.Origin{Provider: payload.Get("provider").Str(), Model: payload.Get("model").Str()}
	case "content", "compressed":
		turn, err := l.llxprtTurn(message{Value: payload.Any("content", "summary"), line: number}, l.origin)
		if err != nil {
			return err
		}
		if turn.Summary = kind == "compressed"; turn.Summary {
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
	n, err := count(payload, "itemsRemoved")
	for range min(n, l.depth) {
		l.head, l.depth = l.turn(l.head).Parent, l.depth-1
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
	// These are the session's last, which need not have made every turn.
	note(&c.Metadata, "provider", doc.Get("metadata", "provider").Str())
	note(&c.Metadata, "model", doc.Get("metadata", "model").Str())
}

// llxprtTurn reads an IContent. origin is who answers, if the content does not say.
func (in *input) llxprtTurn(m message, origin canonical.Origin) (canonical.Turn, error) {
	role, err := roleOf(m.Get("speaker").Str())
	if err != nil {
		return canonical.Turn{}, err
	}
	meta := m.Get("metadata")
	t := canonical.Turn{Role: role, Key: meta.Get("turnId").Str(), Time: timeOf(meta.Get("timestamp")), Origin: canonical.Origin{Format: llxprt}}
	if role == canonical.RoleAssistant {
		t.Origin.Provider, t.Origin.Model = cmp.Or(meta.Get("provider").Str(), origin.Provider), cmp.Or(meta.Get("model").Str(), origin.Model)
		t.Origin.Format = llxprtFormat(t.Origin.Provider, m.Get("blocks").Items())
		usage := meta.Get("usage")
		t.Usage = canonical.Usage{Input: usage.Get("promptTokens").Int(), Output: usage.Get("completionTokens").Int(), CacheRead: usage.Get("cachedTokens").Int()}
		t.Stop = meta.Any("stopReason", "finishReason").Str()
	}
	for _, b := range items(m.Get("blocks")) {
		if block, ok := llxprtBlock(b); !ok {
			in.unknown(m.line, b.Get("type").Str())
		} else if n := len(t.Blocks); block.Kind == canonical.KindMedia && n > 0 && t.Blocks[n-1].Kind == canonical.KindResult {
			t.Blocks[n-1].Content = append(t.Blocks[n-1].Content, block)
		} else {
			t.Blocks = append(t.Blocks, block)
		}
	}
	return t, nil
}

// llxprtFormat goes by the provider or, if none is named, by the mark of Claude's signed thinking.
func llxprtFormat(name string, blocks []*jsonx.Value) string {
	if name == "" && slices.ContainsFunc(blocks, func(b *jsonx.Value) bool {
		return b.Get("sourceField").Str() == "thinking" && !b.Get("signature").Empty()
	}) {
		return string(provider.Anthropic)
	}
	return providerFormat(name, llxprt)
}

func llxprtBlock(v *jsonx.Value) (canonical.Block, bool) {
	switch word(v.Get("type")) {
	case "text":
		return canonical.Text(v.Get("text").Literal()), true
	case "code":
		return canonical.Text(fenced(v.Get("language").Str(), v.Get("code").Str())), true
	case "tool_call":
		return canonical.Call(v.Get("id").Str(), v.Get("name").Str(), arguments(v.Get("parameters"))), true
	case "tool_response":
		b := canonical.Block{Kind: canonical.KindResult, RawID: v.Get("callId").Str(), Name: v.Get("toolName").Str()}
		b.Content = appendText(nil, v.Get("result").Literal())
		if b.IsError = !v.Get("error").Empty(); b.IsError && v.Get("error").Literal() != b.Output() {
			b.Content = appendText(b.Content, v.Get("error").Literal())
		}
		return b, true
	case "thinking":
		return reasoningBlock(v.Get("thought").Str(), cmp.Or(v.Get("signature").Str(), v.Get("encryptedContent").Str())), true
	case "media":
		data, url := v.Get("data").Str(), ""
		if word(v.Get("encoding")) == "url" {
			data, url = "", data
		}
		return mediaBlock(v.Get("mimeType").Str(), data, url, v.Get("filename").Str()), true
	}
	return canonical.Block{}, false
}
