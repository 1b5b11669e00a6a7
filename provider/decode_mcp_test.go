package provider_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/media/mediatest"
	"github.com/histstore/histstore/provider"
)

func TestMCPTools(t *testing.T) {
	list := `[{"name":"maps/find.city","title":"Find","description":"Finds.","inputSchema":` + citySchema + `,
		"outputSchema":{"type":"object","properties":{"lat":{}}},"annotations":{"readOnlyHint":true},"icons":[],"_meta":{"a":1}},
		{"name":"ping","title":"Ping it","inputSchema":{"type":"object"}},{"name":"bare"}]`
	result := `{"tools":` + list + `,"nextCursor":"2"}`
	want := []canonical.Tool{
		{Name: "maps/find.city", Description: "Finds.", Parameters: []byte(citySchema)},
		{Name: "ping", Description: "Ping it", Parameters: []byte(`{"type":"object"}`)},
		{Name: "bare"},
	}
	for _, data := range []string{list, result, `{"jsonrpc":"2.0","id":1,"result":` + result + `}`} {
		got, err := provider.DecodeTools("", []byte(data))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", data, got, err)
		}
	}
	for _, f := range provider.Formats() {
		sent := encode(t, f, []canonical.Turn{canonical.User("Hi.")}, provider.EncodeOptions{Setup: &canonical.Setup{Tools: want}})
		expect(t, sent.Body, `"town"`, "Ping it", "!readOnlyHint", `!"lat"`)
	}
}

func TestMCPResults(t *testing.T) {
	for data, want := range map[string]string{
		`{"content":[]}`:   "",
		`{"content":null}`: "",
		`{"content":[{"type":"text","text":""},{"type":"text","text":"a"}],"resultType":"complete"}`: "|a",
		`{"content":[],"isError":true}`: "error|",
		`{"content":[{"type":"text","text":"no"},{"type":"image","data":"PIXELS"}],"is_error":true}`:              "error|no|<image/*>",
		`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"image","mimeType":"image/png","data":"PIXELS"}]}}`: "<image/png>",
		`{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"Unknown tool","data":{"a":1}}}`:                `error|MCP error -32602: Unknown tool {"a":1}`,
		`{"content":[{"type":"image","mimeType":"image/png","data":""}]}`:                                         "<image/png>",
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"UklGRiQAAABXQVZF"}]}`:                         "<audio/wav>",

		`{"content":[{"type":"resource","resource":{"uri":"u:a","mimeType":"text/x-go","text":"package a"}}]}`: "[resource: u:a]\nmimeType: text/x-go\n\npackage a",
		`{"content":[{"type":"resource","resource":{"uri":"u:a","blob":"PIXELS"}}]}`:                           "[resource: u:a]|<application/octet-stream>",
		`{"content":[{"type":"resource","resource":{"uri":"u:a","mimeType":"text/csv","blob":"YSxi"}}]}`:       "[resource: u:a]\nmimeType: text/csv|<text/csv>",
		`{"content":[{"type":"resource","resource":{"uri":"u:a","blob":"AAEC"}}]}`:                             "[resource: u:a]|<application/octet-stream>",
		`{"content":[{"type":"resource_link","uri":"u:a","name":"a","size":3}]}`:                               "[resource link: u:a]\nname: a\nsize: 3",
		`{"content":[{"type":"hologram","depth":3}]}`:                                                          `{"type":"hologram","depth":3}`,

		`{"structuredContent":{"a":1}}`:                                                                   `{"a":1}`,
		`{"content":[{"type":"text","text":"One."}],"structuredContent":[1]}`:                             "One.|[1]",
		`{"content":[{"type":"text","text":"{\"b\": 2.0, \"a\": 1}"}],"structuredContent":{"a":1,"b":2}}`: `{"b": 2.0, "a": 1}`,
		`{"content":[{"type":"text","text":"rain"}],"structuredContent":{"result":"rain"}}`:               "rain",
		`{"content":[{"type":"text","text":"rain"}],"structuredContent":{"result":"rain","mm":2}}`:        `rain|{"result":"rain","mm":2}`,
	} {
		turn, err := provider.DecodeMCPResult("a", []byte(strings.ReplaceAll(data, "PIXELS", mediatest.PNG(8, 8))))
		if err != nil {
			t.Fatalf("%s: %v", data, err)
		}
		if got := outlineResult(turn.Blocks[0]); got != want {
			t.Errorf("%s: got %q, want %q", data, got, want)
		}
		turns := []canonical.Turn{canonical.User("Hi."), canonical.Assistant("", canonical.Call("a", "f", "{}")), turn}
		for _, f := range provider.Formats() {
			encode(t, f, turns, provider.EncodeOptions{}) // which lints
		}
	}
}

func outlineResult(result canonical.Block) string {
	var parts []string
	if result.IsError {
		parts = append(parts, "error")
	}
	for _, b := range result.Content {
		if b.Kind == canonical.KindMedia {
			b.Text = "<" + b.Media.Type + ">"
		}
		parts = append(parts, b.Text)
	}
	return strings.Join(parts, "|")
}

func TestBadMCPResults(t *testing.T) {
	for data, want := range map[string]string{
		`[]`:                                "no result of an MCP tool",
		`{"tools":[]}`:                      "no result of an MCP tool",
		`{"jsonrpc":"2.0"}`:                 "no result of an MCP tool",
		`{"content":"hi"}`:                  "content: want a list, not a string",
		`{"content":["hi"]}`:                `content[0]: want an object with a "type"`,
		`{"content":[{"type":"text"}]}`:     "content[0]: text: want a string",
		`{"content":[{"type":"image"}]}`:    "content[0]: data: want base64, not nothing",
		`{"content":[],"isError":"yes"}`:    "isError: want a boolean",
		`{"content":[{"type":"resource"}]}`: "content[0]: resource: want an object",
		`{"content":[{"type":"resource","resource":{"blob":"?"}}]}`: "content[0]: blob: illegal base64",
		`{"content":null,"resultType":"input_required"}`:            `its resultType is "input_required"`,
	} {
		_, err := provider.DecodeMCPResult("a", []byte(data))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", data, err, want)
		}
	}
}
