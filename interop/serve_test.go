package interop

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

const (
	claudeModel = "claude-sonnet-4-5"
	geminiModel = "gemini-3-pro-preview"
	gptModel    = "gpt-5"
	qwenModel   = "qwen3-32b"

	serverToken = "ann-token"
	signature   = "U0lHTkFUVVJF"
)

var servedFormats = map[string]provider.Format{
	claudeModel: provider.Anthropic, geminiModel: provider.Gemini, gptModel: provider.OpenAIResponses, qwenModel: provider.OpenAIChat,
}

var binaryDir string

func TestMain(m *testing.M) {
	var err error
	binaryDir, err = os.MkdirTemp("", "histctl")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaryDir) }()
	m.Run()
}

var buildHistctl = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-C", "..", "-o", binaryDir, "./cmd/histctl").CombinedOutput()
})

// forecast calls its tool when it is asked about the weather. Otherwise it
// recites all that the user and the tools have said, so that a client can check the history.
func forecast(req modeltest.Request) modeltest.Reply {
	if strings.Contains(req.Last().Text(), "weather") {
		reply := modeltest.Reply{Text: "One moment.", Signature: signature, Calls: []canonical.Block{canonical.Call("upstream_1", "weather", `{"city":"Oslo"}`)}}
		if req.Format != provider.Gemini { // which signs its call, even if it shows no thoughts
			reply.Thinking = "Look it up."
		}
		return reply
	}
	var heard []string
	for _, t := range req.Turns {
		for _, b := range t.Blocks {
			if t.Role == canonical.RoleUser || t.Role == canonical.RoleTool {
				heard = append(heard, b.Text+b.Output())
			}
		}
	}
	return modeltest.Reply{Text: strings.Join(heard, "|")}
}

// A served is a histctl serve process.
type served struct {
	url string
	cmd *exec.Cmd
}

// startServe runs one on a database, with that upstream for every model.
func startServe(t *testing.T, db string, upstream *modeltest.Server) served {
	t.Helper()
	if out, err := buildHistctl(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var upstreams []map[string]any
	for model, format := range servedFormats {
		upstreams = append(upstreams, map[string]any{"models": []string{model[:3] + "*"}, "format": format, "url": upstream.URLFor(format), "key_env": "UPSTREAM_KEY"})
	}
	token := map[string]string{"owner": "ann", "sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(serverToken)))}
	config, _ := json.Marshal(map[string]any{"upstreams": upstreams, "tokens": []any{token}})

	cmd := exec.Command(filepath.Join(binaryDir, "histctl"), "serve", "--db", db, "--listen", "0", "--config", "-")
	cmd.Env = append(os.Environ(), "UPSTREAM_KEY="+modeltest.Key)
	cmd.Stdin = strings.NewReader(string(config))
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	s := served{cmd: cmd}
	t.Cleanup(s.kill)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	s.url = strings.TrimSpace(line) + "/v1"
	return s
}

func (s served) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

func tempDB(t *testing.T) string { return filepath.Join(t.TempDir(), "chat.db") }

// checkSigned fails unless every request with the result of a call also has the call's signature.
func checkSigned(t *testing.T, requests []modeltest.Request) {
	t.Helper()
	checked := 0
	for _, req := range requests {
		if req.Format == provider.OpenAIChat || req.Last().Blocks[0].Kind != canonical.KindResult {
			continue
		}
		checked++
		if !strings.Contains(string(req.Body), signature) {
			t.Errorf("the signature is missing: %s", req.Body)
		}
	}
	if checked == 0 {
		t.Error("no request had a result")
	}
}

func TestJavaScriptClients(t *testing.T) {
	for _, script := range []string{"serve_openai.mjs", "serve_agents.mjs", "serve_ai.mjs"} {
		t.Run(script, func(t *testing.T) {
			upstream := modeltest.NewServer(t, forecast)
			s := startServe(t, tempDB(t), upstream)
			node(t, "", script, s.url, serverToken, claudeModel, geminiModel, gptModel, qwenModel)
			checkSigned(t, upstream.Requests())
		})
	}
}
