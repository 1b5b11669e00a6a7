package history_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/provider"
)

func TestEndpoint(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Hi"))
	const bearer = "Authorization:[Bearer k]"
	for _, e := range []struct {
		format                   provider.Format
		model, base, url, header string
	}{
		{provider.Anthropic, "m", "https://a.example", "https://a.example/v1/messages", "Anthropic-Version:[2023-06-01] Content-Type:[application/json] X-Api-Key:[k]"},
		{provider.Anthropic, "m", "https://a.example/claude/v1/", "https://a.example/claude/v1/messages", "!Authorization"},
		{provider.OpenAIChat, "m", "https://a.example/", "https://a.example/v1/chat/completions", bearer},
		{provider.OpenAIChat, "m", "https://a.example/api/v1/chat/completions", "https://a.example/api/v1/chat/completions", bearer},
		{provider.OpenAIResponses, "m", "https://a.example/openai?api-version=1", "https://a.example/openai/responses?api-version=1", bearer},
		{provider.Gemini, "models/m?x", "https://a.example", "https://a.example/v1beta/models/m%3Fx:streamGenerateContent?alt=sse", "X-Goog-Api-Key:[k]"},
		{provider.GeminiInteractions, "m", "https://a.example", "https://a.example/v1beta/interactions", "X-Goog-Api-Key:[k]"},
		{provider.Bedrock, "arn:a/b", "https://a.example", "https://a.example/model/arn:a%2Fb/converse-stream", bearer},
		{provider.Ollama, "m", "http://a.example:11434", "http://a.example:11434/api/chat", bearer},
	} {
		to, header, err := export(t, c, e.format, history.ExportOptions{Model: e.model, Stream: true}).Endpoint(e.base, "k")
		ok(t, err)
		equal(t, to, e.url)
		expect(t, []byte(fmt.Sprint(header)), e.header)
	}
}

func TestEveryFormatIsKnownByItsEndpoint(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Hi"))
	for _, f := range formats.All {
		to, header, err := export(t, c, provider.Format(f.Name), history.ExportOptions{Model: "m"}).Endpoint("https://a.example", "")
		ok(t, err)
		found, _ := formats.AtURL(must(url.Parse(to)))
		equal(t, found.Family.Name, f.Family.Name)
		expect(t, []byte(fmt.Sprint(header)), "!Key", "!Bearer")
	}
}

func TestEndpointNeedsAURLAndAModel(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Hi"))
	for base, req := range map[string]*history.Request{
		"a.example":         export(t, c, provider.Anthropic, history.ExportOptions{Model: "m"}),
		"https://a.example": must(c.Export(background, provider.Gemini, history.ExportOptions{})),
		"https://b.example": {},
	} {
		_, _, err := req.Endpoint(base, "k")
		fails(t, err, history.ErrInvalid)
	}
}
