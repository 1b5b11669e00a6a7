// Package mcp_test joins the official MCP SDK to a conversation: a server's tools go to the model, and their results come back as turns.
package mcp_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// listTools returns a server's tools, from all of its pages.
func listTools(ctx context.Context, session *mcp.ClientSession) ([]canonical.Tool, error) {
	var tools []*mcp.Tool
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
	}
	data, err := json.Marshal(tools)
	if err != nil {
		return nil, err
	}
	return provider.DecodeTools("", data)
}

// callTool runs a call, and returns the turn that answers it.
func callTool(ctx context.Context, session *mcp.ClientSession, call canonical.Block) (canonical.Turn, error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: call.Name, Arguments: json.RawMessage(call.Arguments)})
	if err != nil {
		return canonical.Turn{}, err
	}
	data, err := json.Marshal(result)
	if err != nil {
		return canonical.Turn{}, err
	}
	return provider.DecodeMCPResult(call.ID, data)
}

func TestAServersToolsAndResultsReachEveryFormat(t *testing.T) {
	ctx := t.Context()
	var chart bytes.Buffer
	must(t, png.Encode(&chart, image.NewGray(image.Rect(0, 0, 16, 16))))
	session := connect(t, weatherServer(chart.Bytes()))
	tools, err := listTools(ctx, session)
	must(t, err)

	chat := history.New(memory.New()).Conversation("chat")
	_, err = chat.Append(ctx, canonical.User("How is the weather?"), canonical.Assistant("",
		canonical.Call("a", "weather.now", `{"city":"Oslo"}`),
		canonical.Call("b", "weather.now", `{"city":"Atlantis"}`),
		canonical.Call("c", "weather.report", `{"city":"Oslo"}`),
	))
	must(t, err)
	due, err := chat.Due(ctx)
	must(t, err)
	for _, call := range due {
		turn, err := callTool(ctx, session, call)
		must(t, err)
		if failed := turn.Blocks[0].IsError; failed != (call.RawID == "b") {
			t.Errorf("call %s: IsError is %t", call.RawID, failed)
		}
		_, err = chat.Append(ctx, turn)
		must(t, err)
	}

	for _, format := range provider.Formats() {
		req, err := chat.Export(ctx, format, history.ExportOptions{Model: "m", Tools: tools, Strict: true})
		must(t, err)
		findings, err := provider.Lint(format, req.Body)
		must(t, err)
		for _, finding := range findings {
			if !finding.Warning {
				t.Errorf("%s: %v", format, finding)
			}
		}
		want := map[string]int{"the name of a city": 2, "celsius": 1, "no such city": 1, "Take a coat.": 1, "file:///week.csv": 1}
		if format != provider.DeepSeek { // it takes no images
			want[base64.StdEncoding.EncodeToString(chart.Bytes())] = 2
		}
		for text, times := range want {
			if got := strings.Count(string(req.Body), text); got != times {
				t.Errorf("%s has %q %d times, want %d: %s", format, text, got, times, req.Body)
			}
		}
	}
}

type place struct {
	City string `json:"city" jsonschema:"the name of a city"`
}

type reading struct {
	Celsius int `json:"celsius"`
}

func weatherServer(chart []byte) *mcp.Server {
	now := func(_ context.Context, _ *mcp.CallToolRequest, in place) (*mcp.CallToolResult, reading, error) {
		if in.City != "Oslo" {
			return nil, reading{}, errors.New("no such city")
		}
		return nil, reading{Celsius: 9}, nil
	}
	report := func(_ context.Context, _ *mcp.CallToolRequest, in place) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{
			&mcp.TextContent{Text: "Rain in " + in.City},
			&mcp.ImageContent{MIMEType: "image/png", Data: chart},
			&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF\x24\x00\x00\x00WAVE")},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///advice.txt", Text: "Take a coat."}},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///radar", Blob: chart}},
			&mcp.ResourceLink{URI: "file:///week.csv", Name: "week"},
		}}, nil, nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "weather"}, &mcp.ServerOptions{PageSize: 1})
	mcp.AddTool(server, &mcp.Tool{Name: "weather.now", Description: "Reads the thermometer."}, now)
	mcp.AddTool(server, &mcp.Tool{Name: "weather.report", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, report)
	return server
}

func connect(t *testing.T, server *mcp.Server) *mcp.ClientSession {
	near, far := mcp.NewInMemoryTransports()
	_, err := server.Connect(t.Context(), far, nil)
	must(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(), near, nil)
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	return session
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
