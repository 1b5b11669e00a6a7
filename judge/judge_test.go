package judge

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/internal/arbitrary"
	"github.com/histstore/histstore/provider"
)

// The seed is that of the properties, so that these are the same histories.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// inventedBlock is in one stored conversation, to show that what is unknown goes back to its own format.
const inventedBlock = `"type":"daydream"`

func TestGoldenExports(t *testing.T) {
	for format, judge := range judges {
		goldens := matches(t, "../provider/testdata/golden/*."+format+".json")
		if len(goldens) == 0 {
			t.Errorf("%s has no golden export", format)
		}
		for _, name := range goldens {
			if err := judge(readFile(t, name)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		for _, name := range matches(t, "../testdata/v*/"+format+".jsonl") {
			for i, body := range bytes.Split(bytes.TrimSpace(readFile(t, name)), []byte("\n")) {
				err := judge(withModel(format, body))
				switch {
				case bytes.Contains(body, []byte(inventedBlock)):
					if err == nil {
						t.Errorf("%s:%d: the judge takes %s", name, i+1, inventedBlock)
					}
				case err != nil:
					t.Errorf("%s:%d: %v", name, i+1, err)
				}
			}
		}
	}
}

// withModel names a model in a body that needs one. A conversation may have none, which its export notes.
func withModel(format string, body []byte) []byte {
	if format == "gemini" || bytes.HasPrefix(body, []byte(`{"model":`)) {
		return body
	}
	return append([]byte(`{"model":"claude-opus-5-5",`), body[1:]...)
}

// The samples have members that are invented or broken on purpose. Those go back to their own format, and must reach no other.
func TestSamplesInOtherFormats(t *testing.T) {
	for _, name := range slices.Concat(matches(t, "../testdata/cases/*.json"), matches(t, "../provider/testdata/lossless/*.json")) {
		from := strings.Split(filepath.Base(name), ".")[1]
		conversation, err := provider.Decode(provider.Format(from), readFile(t, name))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for format, judge := range judges {
			if format == from {
				continue
			}
			encoded, err := provider.Encode(provider.Format(format), conversation.Turns, provider.EncodeOptions{})
			if err != nil {
				t.Fatalf("%s to %s: %v", name, format, err)
			}
			if err := judge(withModel(format, encoded.Body)); err != nil {
				t.Errorf("%s to %s: %v", name, format, err)
			}
		}
	}
}

func TestPropertyExports(t *testing.T) {
	for _, from := range provider.Formats() {
		t.Run(string(from), func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) {
				c := arbitrary.CaseFrom(t, from)
				if rapid.Bool().Draw(t, "settings") {
					c = c.WithSettings(t)
				}
				for _, to := range c.Targets(t) {
					judge := judges[string(to.Format)]
					if judge == nil {
						continue
					}
					e := c.Export(t, to)
					if err := judge(e.Body); err != nil {
						t.Fatalf("%v\n%s", err, e)
					}
				}
			})
		})
	}
}

// Each format has a sound request, and faults that are made in it by replacing a text.
func TestTheJudgesRefuseFaults(t *testing.T) {
	type fault struct{ sound, broken, want string }
	tests := map[string]struct {
		request string
		faults  []fault
	}{
		"anthropic": {
			`{"model":"claude-opus-5-5","max_tokens":9,"tools":[{"name":"f","input_schema":{"type":"object","properties":{"p":{"prefixItems":[{}]}}}}],
			"messages":[{"role":"user","content":[{"type":"text","text":"Hi"},{"type":"image","source":{"type":"base64","media_type":"image/jpeg","data":"AAAA"}}]}]}`,
			[]fault{
				{`"max_tokens":9,`, ``, "max_tokens"},
				{`"text":"Hi"`, `"text":"Hi","index":0`, "index"},
				{`image/jpeg`, `image/jpg`, "media_type"},
				{`"name":"f"`, `"name":"a b"`, "does not match pattern"},
				{`prefixItems`, `items`, "the schema of f"},
			},
		},
		"gemini": {
			`{"contents":[{"role":"user","parts":[{"text":"Hi"},{"inlineData":{"mimeType":"image/png","data":"AAAA"}}]}],
			"tools":[{"functionDeclarations":[{"name":"f","parameters":{"type":"INTEGER","enum":["1"]}}]}]}`,
			[]fault{
				{`"text":"Hi"`, `"text":"Hi","cache_control":{}`, "cache_control"},
				{`AAAA`, `A`, "base64"},
				{`["1"]`, `[1]`, "enum"},
			},
		},
		"gemini-interactions": {
			`{"model":"gemini-3.6-flash","input":[{"type":"user_input","content":[{"type":"text","text":"Hi"}]},
			{"type":"function_call","id":"a","name":"f","arguments":{}}]}`,
			[]fault{
				{`"text":"Hi"`, `"text":"Hi","index":1`, "/input/0/content/0/index"},
				{`"type":"text"`, `"type":"input_text"`, "input_text"},
				{`"arguments":{}`, `"arguments":"{}"`, "arguments"},
			},
		},
		"ollama": {
			`{"model":"qwen3","tools":[{"type":"function","function":{"name":"f","parameters":{"type":"object","properties":{"p":{"anyOf":[{"type":"null"}]}}}}}],
			"messages":[{"role":"assistant","content":"","thinking":"Hm","tool_calls":[{"function":{"name":"f","arguments":{}}}]}]}`,
			[]fault{
				{`"thinking"`, `"reasoning_content"`, "/messages/0/reasoning_content"},
				{`"arguments":{}`, `"arguments":"{}"`, ""},
				{`{"type":"null"}`, `true`, "bool"},
				{`{"type":"null"}`, `{"$ref":"#/$defs/P"}`, "$ref"},
			},
		},
	}
	for format, judge := range judges {
		test := tests[format]
		if err := judge([]byte(test.request)); err != nil {
			t.Errorf("%s refuses a sound request: %v", format, err)
		}
		for _, f := range test.faults {
			err := judge([]byte(strings.Replace(test.request, f.sound, f.broken, 1)))
			if err == nil || !strings.Contains(err.Error(), f.want) {
				t.Errorf("%s says of %s: %v", format, f.broken, err)
			}
		}
	}
}

func matches(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
