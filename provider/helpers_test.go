package provider_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

var update = flag.Bool("update", false, "rewrite the golden exports")

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// usualModel is asked for in each format. One that is not listed gets a made-up name.
var usualModel = map[provider.Format]string{
	provider.OpenAIChat: "gpt-4.1", provider.OpenAIResponses: "gpt-5", provider.Anthropic: "claude-sonnet-4-5",
	provider.Gemini: "gemini-3-pro-preview", provider.Mistral: "mistral-large-latest", provider.Kimi: "kimi-k2.5",
	provider.DeepSeek: "deepseek-v4-flash", provider.Bedrock: "us.anthropic.claude-sonnet-4-5-20250929-v1:0", provider.Ollama: "qwen3-vl",
	interactions: "gemini-3-pro-preview",
}

func init() {
	for _, f := range provider.Formats() {
		if usualModel[f] == "" {
			usualModel[f] = "some-model"
		}
	}
}

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(string, ...any)
}

func decode(t tester, f provider.Format, body string) []canonical.Turn {
	t.Helper()
	c, err := provider.Decode(f, []byte(body))
	if err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	return c.Turns
}

// withModel returns the last turn's setup, asking f for a model.
func withModel(turns []canonical.Turn, f provider.Format, model string) *canonical.Setup {
	var setup canonical.Setup
	if n := len(turns); n > 0 && turns[n-1].Setup != nil {
		setup = *turns[n-1].Setup
	}
	setup.Models = map[string]string{string(f): model}
	return &setup
}

// encode exports to the format's usual model unless opts has a setup, and fails if Lint does.
func encode(t tester, f provider.Format, turns []canonical.Turn, opts provider.EncodeOptions) provider.Encoded {
	t.Helper()
	if opts.Setup == nil {
		opts.Setup = withModel(turns, f, usualModel[f])
	}
	encoded, err := provider.Encode(f, turns, opts)
	if err != nil {
		t.Fatalf("%s: %v", f, err)
	}
	findings, err := provider.Lint(f, encoded.Body)
	if err != nil {
		t.Fatalf("%s: %v in %s", f, err, encoded.Body)
	}
	for _, finding := range findings {
		if !finding.Warning && finding.Rule != "MI5" { // a last answer is exported as it is, with a note
			t.Fatalf("%s: %v in %s", f, finding, encoded.Body)
		}
	}
	return encoded
}

// expect checks that body has each text, or lacks it if it begins with "!".
func expect(t tester, body []byte, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); bytes.Contains(body, []byte(text)) == absent {
			t.Fatalf("want %s to be there: %v, in %s", text, !absent, body)
		}
	}
}

func reported(t tester, e provider.Encoded, kind provider.ChangeKind) {
	t.Helper()
	if !slices.ContainsFunc(e.Report, func(c provider.Change) bool { return c.Kind == kind }) {
		t.Fatalf("no %s in the report %v", kind, e.Report)
	}
}

func sameJSON(t tester, want, got []byte) {
	t.Helper()
	value := func(data []byte) (v any) {
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.UseNumber()
		if err := dec.Decode(&v); err != nil {
			t.Fatalf("%v in %s", err, data)
		}
		return v
	}
	if d := cmp.Diff(value(want), value(got)); d != "" {
		t.Fatalf("(-want +got):\n%s", d)
	}
}

func readFile(t tester, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}
