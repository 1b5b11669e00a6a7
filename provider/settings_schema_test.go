package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

func TestSchemasThatCannotBeStrictGoAsAGuide(t *testing.T) {
	object := func(property string) string {
		return `{"type":"object","properties":{"a":` + property + `},"required":["a"]}`
	}
	deep := `{"type":"string"}`
	for range 11 {
		deep = object(deep)
	}
	enum := func(n, length int) string {
		values := make([]string, n)
		for i := range values {
			values[i] = fmt.Sprintf(`"%0*d"`, length, i)
		}
		return object(`{"type":"string","enum":[` + strings.Join(values, ",") + `]}`)
	}
	for schema, reason := range map[string]string{
		`{"type":"object"}`: "keys of any name",
		`{"type":"object","properties":{"a":{"type":"string"}},"required":["a","b"]}`: "does not declare",
		object(`{"$ref":"#","properties":{"b":{"type":"string"}}}`):                   "beside a reference",
		deep:           "too large",
		enum(1001, 4):  "too large",
		enum(251, 60):  "too large",
		enum(250, 500): "too large",
	} {
		e := encode(t, provider.OpenAIChat, []canonical.Turn{canonical.User("Hi")}, withSettings(provider.OpenAIChat, "gpt-4.1", canonical.Settings{Schema: []byte(schema)}))
		expect(t, e.Body, `"strict":false,"schema":`+schema)
		expect(t, []byte(fmt.Sprint(e.Report)), reason)
	}
}

func TestAReferenceIsNotClosed(t *testing.T) {
	const schema = `{"type":"object","properties":{"a":{"type":"object","$ref":"#/$defs/town"}},"required":["a"],"$defs":{"town":` + townSchema + `}}`
	e := encode(t, provider.Anthropic, []canonical.Turn{canonical.User("Hi")}, withSettings(provider.Anthropic, "claude-sonnet-4-6", canonical.Settings{Schema: []byte(schema)}))
	expect(t, e.Body, `"a":{"$ref":"#/$defs/town"}`)
}

func TestASchemaGivesWayToCitations(t *testing.T) {
	const cited = `"citations":{"enabled":true}`
	for f, block := range map[provider.Format]string{
		provider.Anthropic: `{"type":"document","source":{"type":"text","media_type":"text/plain","data":"Brno"},` + cited + `},{"type":"text","text":"Hi"}`,
		provider.Bedrock:   `{"document":{"format":"txt","name":"a","source":{"text":"Brno"},` + cited + `}},{"text":"Hi"}`,
	} {
		turns := decode(t, f, `{"messages":[{"role":"user","content":[`+block+`]}]}`)
		e := encode(t, f, turns, withSettings(f, spellings[f].model, canonical.Settings{Schema: []byte(townSchema)}))
		expect(t, e.Body, cited, "!json_schema")
		expect(t, []byte(fmt.Sprint(e.Report)), "beside citations")
	}
}

func TestASchemaGivesWayToToolsWhereBothAreRefused(t *testing.T) {
	for model, want := range map[string]string{"gemini-2.5-flash": "!responseJsonSchema", "gemini-3-flash-preview": "responseJsonSchema"} {
		opts := withSettings(provider.Gemini, model, canonical.Settings{Schema: []byte(townSchema)}, canonical.Tool{Name: "f"})
		expect(t, encode(t, provider.Gemini, []canonical.Turn{canonical.User("Hi")}, opts).Body, want, "functionDeclarations")
	}
}

func TestAnImportedSchemaIsFittedToAnotherModel(t *testing.T) {
	members := onOpus48 + `"output_config":{"format":{"type":"json_schema","schema":` + townSchema + `}},"tools":[{"name":"f","input_schema":` + townSchema + `,"strict":true}]`
	e := reexport(t, provider.Anthropic, "claude-sonnet-4-0", asking(provider.Anthropic, members), provider.EncodeOptions{})
	expect(t, e.Body, "!output_config", "!strict")
	reported(t, e, provider.ChangeSetting)
}

func TestStrictToolsKeepToTheModelsLimits(t *testing.T) {
	toolsOf := func(n int, schema string) (tools []canonical.Tool) {
		for i := range n {
			tools = append(tools, canonical.Tool{Name: fmt.Sprint("f", i), Parameters: []byte(schema)})
		}
		return tools
	}
	const fiveOptional = `{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"string"},"c":{"type":"string"},"d":{"type":"string"},"e":{"type":"string"}}}`
	for _, c := range []struct {
		f     provider.Format
		model string
		tools []canonical.Tool
		want  int
	}{
		{provider.Anthropic, "claude-sonnet-4-6", toolsOf(25, townSchema), 20},
		{provider.Anthropic, "claude-sonnet-4-6", toolsOf(6, fiveOptional), 4},
		{provider.OpenAIResponses, "gpt-5.5", toolsOf(25, ""), 25},
		{provider.OpenAIResponses, "gpt-5.5", toolsOf(2, fiveOptional), 0},
		{provider.Gemini, "gemini-2.5-flash", toolsOf(2, townSchema), 0},
	} {
		e := encode(t, c.f, []canonical.Turn{canonical.User("Hi")}, withSettings(c.f, c.model, canonical.Settings{StrictTools: new(true)}, c.tools...))
		strict := strings.Count(string(e.Body), `"strict":true`)
		reported := strings.Count(fmt.Sprint(e.Report), "is not strict")
		if strict != c.want || reported != len(c.tools)-c.want {
			t.Errorf("%s: %d are strict and %d reported, want %d strict of %d", c.model, strict, reported, c.want, len(c.tools))
		}
	}
}
