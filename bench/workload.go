package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/histstore/histstore/bench/internal/chat"
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// An exchange is a user's question, an answer with a call, and its result.
type exchange struct {
	question, answer, callID, arguments, result string
}

const toolName = "read_file"

// corpus is real text: the source of some of Go's own packages.
var corpus = sync.OnceValue(func() string {
	root := strings.TrimSpace(string(must(exec.CommandContext(ctx, "go", "env", "GOROOT").Output())))
	var text strings.Builder
	for _, dir := range []string{"net", "go", "encoding", "os"} {
		check(filepath.WalkDir(filepath.Join(root, "src", dir), func(path string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(path, ".go") && !strings.Contains(path, "testdata") {
				text.Write(must(os.ReadFile(path)))
			}
			return err
		}))
	}
	return text.String()
})

// workload returns the same exchanges for the same seed. Sizes vary by half either way.
func workload(n int, seed uint64) []exchange {
	random := rand.New(rand.NewPCG(seed, 0))
	all := corpus()
	text := func(size int) string {
		size = size/2 + random.IntN(size)
		at := random.IntN(len(all) - size)
		return strings.ToValidUTF8(all[at:at+size], "")
	}
	exchanges := make([]exchange, n)
	for i := range exchanges {
		size := 2000
		if random.IntN(20) == 0 {
			size = 20000
		}
		exchanges[i] = exchange{
			question: text(200), answer: text(400), result: text(size),
			callID:    fmt.Sprintf("call_%016x%08x", random.Uint64(), random.Uint32()),
			arguments: string(plainJSON(map[string]string{"query": text(130)})),
		}
	}
	return exchanges
}

// plainJSON does not escape HTML, which would flatter us by making the raw JSON larger.
func plainJSON(v any) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	check(enc.Encode(v))
	return bytes.TrimSpace(buf.Bytes())
}

func conversationID(n int) string { return uuid.NewSHA1(uuid.Nil, []byte(strconv.Itoa(n))).String() }

func (x exchange) turns() []canonical.Turn {
	return []canonical.Turn{
		canonical.User(x.question),
		canonical.Assistant(x.answer, canonical.Call(x.callID, toolName, x.arguments)),
		canonical.Result(x.callID, x.result),
	}
}

func (x exchange) messages() []message {
	call := chat.ToolCall{ID: x.callID, Type: "function", Function: chat.Function{Name: toolName, Arguments: x.arguments}}
	return []message{
		{Role: "user", Content: x.question},
		{Role: "assistant", Content: x.answer, ToolCalls: []chat.ToolCall{call}},
		{Role: "tool", Content: x.result, ToolCallID: x.callID},
	}
}

func flatten[T any](exchanges []exchange, each func(exchange) []T) (all []T) {
	for _, x := range exchanges {
		all = append(all, each(x)...)
	}
	return all
}

// appendTo returns the writer of one exchange through the public API.
func appendTo(h *history.History) func(string, exchange) {
	return func(id string, x exchange) { must(h.Conversation(id).Append(ctx, x.turns()...)) }
}
