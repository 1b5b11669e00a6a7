// Chat is a coding agent with the tools of an MCP server. Kill it at any moment, and it goes on from there.
//
//	go run ./chat -use FORMAT,MODEL,URL,KEY_VARIABLE [-use ...] SERVER [ARG...]
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

const commitSchema = `{"type":"object","properties":{"subject":{"type":"string"},"body":{"type":"string"}},"required":["subject","body"]}`

var (
	limit    = flag.Int("compact", 100_000, "summarize a history of more `tokens`, or of over half the window")
	keyboard = bufio.NewReader(os.Stdin)
	controls = regexp.MustCompile(`[^\PC\n\t]`) // by which a model could drive the terminal
)

type model struct{ format, name, url, key string }

type agent struct {
	chat    *history.Conversation
	models  []model // the first is in use
	server  *mcp.ClientSession
	options history.ExportOptions
}

func main() {
	a := &agent{options: history.ExportOptions{System: "You are a coding agent. Answer /commit with a commit message.", Stream: true, Cache: true, FitWindow: true, MaxOutput: 20_000}}
	flag.Func("use", "a model, as `FORMAT,MODEL,URL,KEY_VARIABLE`; the next takes over when it fails", func(text string) error {
		f := append(strings.Split(text, ","), "", "", "")
		a.models = append(a.models, model{f[0], f[1], f[2], os.Getenv(f[3])})
		return nil
	})
	flag.Parse()
	if len(a.models) == 0 || flag.NArg() == 0 {
		log.Fatal("give -use, and the command of an MCP server")
	}
	ctx := context.Background()
	h := must(history.Open("chat.db"))
	defer func() { must(0, h.Close()) }()
	a.chat = h.Conversation("terminal")
	client := mcp.NewClient(&mcp.Implementation{Name: "chat"}, nil)
	a.server = must(client.Connect(ctx, &mcp.CommandTransport{Command: exec.Command(flag.Arg(0), flag.Args()[1:]...)}, nil))
	for tool, err := range a.server.Tools(ctx, nil) {
		list := must(json.Marshal([]*mcp.Tool{must(tool, err)}))
		a.options.Tools = append(a.options.Tools, must(provider.DecodeTools("", list))...)
	}
	for a.step(ctx) {
	}
}

// step does what the stored conversation calls for, until the input ends. It remembers nothing, so resuming needs no code.
func (a *agent) step(ctx context.Context) bool {
	due, err := a.chat.Due(ctx)
	if errors.Is(err, history.ErrNotFound) {
		return a.listen(ctx)
	}
	if len(must(due, err)) > 0 {
		return a.call(ctx, due[0])
	}
	var last canonical.Turn // the user's last message, or the answer that ended the work on it
	for turn, err := range a.chat.Turns(ctx, history.TurnsOptions{Reverse: true}) {
		last = must(turn, err)
		if !last.Summary && last.Role != canonical.RoleTool && provider.StopReasonOf(last) != provider.StopCalls {
			break
		}
	}
	if last.Role == canonical.RoleAssistant {
		show("(%s)\n", provider.StopReasonOf(last))
		return a.listen(ctx)
	}
	options := a.options
	if last.Text() == "/commit" {
		options.Settings.Schema = json.RawMessage(commitSchema)
		options.Once = true
	}
	for range a.models {
		err = a.answer(ctx, options)
		if err == nil {
			return true
		}
		a.models = append(a.models[1:], a.models[0])
		show("(%v; switched to %s)\n", err, a.models[0].name)
	}
	return a.listen(ctx)
}

func (a *agent) listen(ctx context.Context) bool {
	line, ok := prompt("> ")
	if line != "" {
		must(a.chat.Append(ctx, canonical.User(line)))
	}
	return ok
}

// call runs a call if the user agrees. A crash before its result is stored asks again.
func (a *agent) call(ctx context.Context, call canonical.Block) bool {
	reply, ok := prompt("Run " + call.Name + " " + call.Arguments + "? [y/n] ")
	if !ok {
		return false
	}
	result := canonical.ErrorResult(call.ID, "The user declined.")
	if reply == "y" {
		output, err := a.server.CallTool(ctx, &mcp.CallToolParams{Name: call.Name, Arguments: json.RawMessage(cmp.Or(call.Arguments, "{}"))})
		if err == nil {
			result, err = provider.DecodeMCPResult(call.ID, must(json.Marshal(output)))
		}
		if err != nil {
			result = canonical.ErrorResult(call.ID, err.Error())
		}
	}
	must(a.chat.Append(ctx, result))
	return true
}

// answer gets the model's next turn, after a summary if the history is long.
func (a *agent) answer(ctx context.Context, options history.ExportOptions) error {
	options.Model = a.models[0].name
	if req, err := a.chat.Export(ctx, provider.Format(a.models[0].format), options); err == nil && req.Tokens > min(*limit, cmp.Or(req.Window/2, *limit)) {
		summary := options
		summary.Summarize = &history.SummaryOptions{}
		if err := a.ask(ctx, summary); err != nil && !errors.Is(err, history.ErrNothingToSummarize) {
			show("(%v)\n", err) // FitWindow does without the summary
		}
	}
	return a.ask(ctx, options)
}

// ask streams an answer and stores it. After a refusal it asks again, for as long as an export finds a cause to avoid.
func (a *agent) ask(ctx context.Context, options history.ExportOptions) error {
	m := a.models[0]
	req, err := a.chat.Export(ctx, provider.Format(m.format), options)
	if err != nil {
		return err
	}
	url, header, err := req.Endpoint(m.url, m.key)
	post := must(http.NewRequestWithContext(ctx, http.MethodPost, must(url, err), bytes.NewReader(req.Body)))
	post.Header = header
	resp, err := http.DefaultClient.Do(post)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode >= http.StatusBadRequest {
		body, _ := io.ReadAll(resp.Body) // the status alone says enough
		err = provider.DecodeError(resp.StatusCode, body)
	} else {
		_, err = a.chat.AppendResponseWith(ctx, req, resp.Body, history.ResponseOptions{OnEvent: showEvent})
		show("\n")
	}
	if refusal, ok := errors.AsType[*provider.Error](err); ok {
		options.Refused = &history.Refusal{Err: refusal, Request: req}
		return a.ask(ctx, options)
	}
	return err
}

func showEvent(e provider.Event) {
	if e.Kind == provider.EventStart {
		show("\n[%s] ", cmp.Or(e.Name, string(e.Block)))
	}
	show("%s", e.Text)
}

func prompt(text string) (line string, ok bool) {
	show("%s", text)
	line, _ = keyboard.ReadString('\n') // it is empty once the input has ended
	return strings.TrimSpace(line), line != ""
}

func show(format string, args ...any) {
	fmt.Print(controls.ReplaceAllString(fmt.Sprintf(format, args...), ""))
}

// must ends the program on an error that no other model would get past.
func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
