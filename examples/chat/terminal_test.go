package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/histstore/histstore/internal/modeltest"
)

// The tests' program is also the agent, if this variable is set, and its MCP server, if it is given this argument.
const (
	runChat    = "RUN_CHAT"
	serveFiles = "serve-files"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == serveFiles:
		_ = fileServer().Run(context.Background(), &mcp.StdioTransport{}) // it ends when the agent does
	case os.Getenv(runChat) != "":
		main()
	default:
		m.Run()
	}
}

func fileServer() *mcp.Server {
	type file struct {
		Path string `json:"path"`
		Text string `json:"text,omitempty"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "files"}, &mcp.ServerOptions{PageSize: 1})
	mcp.AddTool(server, &mcp.Tool{Name: "read"}, func(_ context.Context, _ *mcp.CallToolRequest, f file) (*mcp.CallToolResult, any, error) {
		text, err := os.ReadFile(f.Path)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, err
	})
	mcp.AddTool(server, &mcp.Tool{Name: "write"}, func(_ context.Context, _ *mcp.CallToolRequest, f file) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Written."}}}, nil, os.WriteFile(f.Path, []byte(f.Text), 0o600)
	})
	return server
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A terminal has the program running in a process of its own.
type terminal struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard io.WriteCloser
	screen   *bufio.Reader
}

func start(t *testing.T, dir, url string) *terminal {
	program, err := os.Executable()
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, program, "-compact", "4000",
		"-use", "anthropic,claude-sonnet-4-6,"+url+",KEY", "-use", "openai-chat,gpt-4.1,"+url+",KEY", program, serveFiles)
	cmd.Dir = dir
	cmd.Env = []string{"KEY=" + modeltest.Key, runChat + "=1"}
	cmd.Stderr = os.Stderr
	keyboard, err := cmd.StdinPipe()
	check(t, err)
	screen, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	return &terminal{t, cmd, keyboard, bufio.NewReader(screen)}
}

// expect reads up to text, and returns what came before it.
func (term *terminal) expect(text string) string {
	term.t.Helper()
	shown := ""
	for !strings.HasSuffix(shown, text) {
		r, _, err := term.screen.ReadRune()
		if err != nil {
			term.t.Fatalf("the screen shows %q, not %q: %v", shown, text, err)
		}
		shown += string(r)
	}
	return strings.TrimSuffix(shown, text)
}

func (term *terminal) reply(prompt, line string) {
	term.t.Helper()
	term.expect(prompt)
	_, err := io.WriteString(term.keyboard, line+"\n")
	check(term.t, err)
}

func (term *terminal) kill() {
	check(term.t, term.cmd.Process.Kill())
	_ = term.cmd.Wait() // it reports the signal
}

func (term *terminal) quit() {
	term.expect("> ")
	check(term.t, term.keyboard.Close())
	check(term.t, term.cmd.Wait())
}
