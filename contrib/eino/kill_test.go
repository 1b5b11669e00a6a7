package histeino_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

const childVariable = "HISTEINO_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		runChild(os.Args[1], os.Args[2], way{provider.Format(os.Args[3]), os.Args[4] == "true"})
		return
	}
	m.Run()
}

// runChild answers the call for Oslo, and then hangs in the one for Rome until it is killed.
func runChild(path, url string, w way) {
	a := appOn(must(history.Open(path)).Conversation("chat"))
	a.use(w, url)
	a.setTool(weatherTool(func(ctx context.Context, p place) (string, error) {
		if p.City == "Rome" {
			awaitResult(ctx, a.chat)
			fmt.Println("running")
			must(io.Copy(io.Discard, os.Stdin))
		}
		return sunny(ctx, p)
	}))
	fmt.Println(a.run(context.Background(), schema.UserMessage("Weather?")))
}

// awaitResult returns once the conversation has a result.
func awaitResult(ctx context.Context, chat *history.Conversation) {
	for change, err := range chat.Watch(ctx, history.WatchOptions{}) {
		if must(change, err).Turn != nil && change.Turn.Role == canonical.RoleTool {
			return
		}
	}
}

func killInTool(t *testing.T, path, url string, w way) {
	child := exec.Command(must(os.Executable()), path, url, string(w.format), fmt.Sprint(w.stream))
	child.Env = append(os.Environ(), childVariable+"=1")
	child.Stderr = os.Stderr
	must(child.StdinPipe())
	output := bufio.NewScanner(must(child.StdoutPipe()))
	ok(t, child.Start())
	output.Scan()
	equal(t, output.Text(), "running")
	ok(t, child.Process.Kill())
	if child.Wait() == nil {
		t.Fatal("the child was not killed")
	}
}

func TestResumeAfterKill(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		server := modeltest.NewServer(t, forecaster)
		server.Setenv()
		path := filepath.Join(t.TempDir(), "chat.db")
		killInTool(t, path, server.URL, w)

		h := must(history.Open(path))
		t.Cleanup(func() { ok(t, h.Close()) })
		a := appOn(h.Conversation("chat"))
		a.server = server
		a.use(w, server.URL)
		equal(t, lines(a.stored(t)), afterCalls(oslo))

		ok(t, a.run(t.Context()))
		equal(t, lines(a.stored(t)), afterCalls(oslo, interrupted, done))
		equal(t, len(must(a.chat.Pending(t.Context()))), 0)
		for signer, signature := range signatures {
			contains(t, a.sent(t).Body, signature, signer == w.format)
		}
		equal(t, len(must(h.Verify(t.Context()))), 0)
	})
}
