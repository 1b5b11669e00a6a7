package interop

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/aisdk"
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// A uiCase is what aisdk_read.mjs judges.
type uiCase struct {
	Name     string          `json:"name"`
	Messages []aisdk.Message `json:"messages"`
	Stream   string          `json:"stream"`
}

func judgeUICases(t *testing.T, cases []uiCase) {
	t.Helper()
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	input, err := json.Marshal(cases)
	stopOn(t, err)
	t.Log(node(t, string(input), "aisdk_read.mjs"))
}

func stopOn(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func uiMessages(t *testing.T, chat *history.Conversation) []aisdk.Message {
	t.Helper()
	messages, err := aisdk.Messages(chat.Turns(t.Context(), history.TurnsOptions{}), aisdk.Options{})
	stopOn(t, err)
	return messages
}

// streamedCase asks a question, and has answer store and stream what follows.
func streamedCase(t *testing.T, name string, answer func(*history.Conversation, *aisdk.Writer)) uiCase {
	chat := history.New(memory.New()).Conversation("chat")
	_, err := chat.Append(t.Context(), canonical.User("Go."))
	stopOn(t, err)
	body := httptest.NewRecorder()
	out, err := aisdk.NewWriter(t.Context(), body, chat, aisdk.Options{})
	stopOn(t, err)
	answer(chat, out)
	stopOn(t, out.Close())
	messages := uiMessages(t, chat)
	if len(messages) == 1 { // nothing was stored
		return uiCase{Name: name, Messages: messages}
	}
	return uiCase{name, messages, body.Body.String()}
}

// Every sample of the repository is valid as UIMessages, and streams as it loads.
func TestUIMessagesOfSamples(t *testing.T) {
	h := history.New(memory.New())
	var cases []uiCase
	_, err := migrations.Migrate(t.Context(), h, []string{
		"../testdata/cases", "../testdata/legacy", "../testdata/sources", "../provider/testdata/lossless",
	}, migrations.Options{})
	stopOn(t, err)
	for id, err := range h.IDs(t.Context(), "") {
		stopOn(t, err)
		sample := h.Conversation(id)
		cases = append(cases, uiCase{Name: id, Messages: uiMessages(t, sample)})
		cases = append(cases, streamedCase(t, id+", streamed", func(chat *history.Conversation, out *aisdk.Writer) {
			for turn, err := range sample.Turns(t.Context(), history.TurnsOptions{}) {
				stopOn(t, err)
				if turn.Role == canonical.RoleAssistant || turn.Role == canonical.RoleTool {
					done, err := chat.Append(t.Context(), canonical.Turn{Role: turn.Role, Origin: turn.Origin, Blocks: turn.Blocks, Partial: turn.Partial})
					stopOn(t, err)
					out.Add(done.Turns...)
				}
			}
		}))
	}
	judgeUICases(t, cases)
}

// Awkward answers stream as they load, wherever they are cut off, and when they are asked for again.
func TestUIStreamOfAwkwardAnswers(t *testing.T) {
	paths, err := filepath.Glob("../aisdk/testdata/*.sse")
	stopOn(t, err)
	var cases []uiCase
	for _, path := range paths {
		data, err := os.ReadFile(path)
		stopOn(t, err)
		format := provider.Format(strings.Split(filepath.Base(path), ".")[1])
		cut := ""
		for i, event := range strings.Split(strings.TrimSpace(string(data)), "\n\n") {
			cut += event + "\n\n"
			name := fmt.Sprintf("%s, %d events", filepath.Base(path), i+1)
			cases = append(cases, streamedCase(t, name, func(chat *history.Conversation, out *aisdk.Writer) {
				keepAnswer(t, chat, out, format, cut)
			}))
			cases = append(cases, streamedCase(t, name+", retried", func(chat *history.Conversation, out *aisdk.Writer) {
				_, _ = provider.DecodeResponseWith(format, strings.NewReader(cut), provider.ResponseOptions{OnEvent: out.Step(format).OnEvent})
				keepAnswer(t, chat, out, format, string(data))
			}))
		}
	}
	judgeUICases(t, cases)
}

// keepAnswer stores and streams an answer, even if it is cut off, and answers its calls.
func keepAnswer(t *testing.T, chat *history.Conversation, out *aisdk.Writer, format provider.Format, body string) {
	opts := out.Step(format)
	opts.Format = format
	done, err := chat.AppendResponseWith(t.Context(), nil, strings.NewReader(body), opts)
	if !errors.Is(err, provider.ErrCut) {
		stopOn(t, err)
	} else if len(done.Turns) > 0 {
		done, err = chat.Append(t.Context(), done.Turns...)
		stopOn(t, err)
	}
	out.Add(done.Turns...)
	calls, err := chat.Due(t.Context())
	stopOn(t, err)
	for _, call := range calls {
		done, err := chat.Append(t.Context(), canonical.Result(call.ID, `[{"__proto__":{"a":1}}]`))
		stopOn(t, err)
		out.Add(done.Turns...)
	}
}
