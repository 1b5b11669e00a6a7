// Package endpoint tells from a URL what is asked of a provider.
package endpoint

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// Endpoint is what a URL says of a request.
type Endpoint struct {
	Format provider.Format
	// Model and Stream are set only for the formats that have them in the URL.
	Model  string
	Stream bool
}

var (
	gemini  = regexp.MustCompile(`/([^/]+):(generateContent|streamGenerateContent)$`)
	bedrock = regexp.MustCompile(`/model/(.+)/(converse|converse-stream)$`) // an ARN has slashes
)

// Of returns the endpoint at a URL, and false if no conversation is sent there.
func Of(u *url.URL) (Endpoint, bool) {
	path := strings.TrimSuffix(u.Path, "/")
	if m := gemini.FindStringSubmatch(path); m != nil {
		return Endpoint{provider.Gemini, m[1], m[2] != "generateContent"}, true
	}
	if m := bedrock.FindStringSubmatch(path); m != nil {
		return Endpoint{provider.Bedrock, m[1], m[2] != "converse"}, true
	}
	var e Endpoint
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		e.Format = chatVendor(u.Hostname())
	case strings.HasSuffix(path, "/responses"):
		e.Format = provider.OpenAIResponses
	case strings.HasSuffix(path, "/v1/messages"):
		e.Format = provider.Anthropic
	case strings.HasSuffix(path, "/api/chat"):
		e.Format = provider.Ollama
	}
	return e, e.Format != ""
}

// Four formats share one path, so only the host tells them apart.
var vendors = map[string]provider.Format{
	"mistral.ai": provider.Mistral, "deepseek.com": provider.DeepSeek,
	"moonshot.ai": provider.Kimi, "moonshot.cn": provider.Kimi, "kimi.com": provider.Kimi,
}

func chatVendor(host string) provider.Format {
	for domain, format := range vendors {
		if strings.HasSuffix("."+strings.ToLower(host), "."+domain) {
			return format
		}
	}
	return provider.OpenAIChat
}

// Decode reads a request that was sent to the endpoint. Its turns share one
// Setup, which is never nil and names the model wherever the request had it.
func (e Endpoint) Decode(body []byte) ([]canonical.Turn, error) {
	c, err := provider.Decode(e.Format, body)
	if err != nil {
		return nil, err
	}
	setup := c.Turns[0].Setup
	if setup == nil {
		setup = &canonical.Setup{}
	}
	if e.Model != "" {
		setup.Models = map[string]string{string(e.Format): e.Model}
	}
	for i := range c.Turns {
		c.Turns[i].Setup = setup
	}
	return c.Turns, nil
}
