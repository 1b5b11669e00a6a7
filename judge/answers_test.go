package judge

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

// play returns the status and the body with which a player of one answer replies to a question.
func play(t *testing.T, answer canonical.Turn, format string, stream bool, question string) (int, []byte) {
	t.Helper()
	player, err := replay.NewPlayer(canonical.Conversation{Turns: []canonical.Turn{canonical.User("q"), answer}}, replay.PlayerOptions{})
	if err != nil {
		t.Fatal(err)
	}
	opts := provider.EncodeOptions{Stream: stream, Setup: &canonical.Setup{Models: map[string]string{format: "m"}}}
	request, err := provider.Encode(provider.Format(format), []canonical.Turn{canonical.User(question)}, opts)
	if err != nil {
		t.Fatal(err)
	}
	endpoint := formats.Find(format).Endpoint
	url := "http://" + append(slices.Clip(endpoint.Domains), "model.invalid")[0] + strings.ReplaceAll(endpoint.Path, "MODEL", "m")
	if stream {
		url = strings.NewReplacer(":generateContent", ":streamGenerateContent?alt=sse", "/converse", "/converse-stream").Replace(url)
	}
	reply := httptest.NewRecorder()
	player.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(request.Body)))
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply.Code, body
}

func judgePlayed(t *testing.T, name string, answer canonical.Turn, format string) {
	t.Helper()
	judge := answerJudges[format]
	for stream, judge := range map[bool]func([]byte) error{false: judge.response, true: judge.stream} {
		status, body := play(t, answer, format, stream, "q")
		if err := judge(body); err != nil || status != http.StatusOK {
			t.Errorf("%s as %s, streamed %t: status %d: %v\n%.2000q", name, format, stream, status, err, body)
		}
	}
}

func TestPlayedAnswers(t *testing.T) {
	thought := canonical.Block{Kind: canonical.KindReasoning, Text: "hm", Signature: "c2ln"}
	call := canonical.Call("call_1", "f", `{"n":1}`)
	answers := map[string]canonical.Turn{
		"text":           canonical.Assistant("Hi", canonical.Text("there")),
		"nothing":        canonical.Assistant(""),
		"calls":          canonical.Assistant("", call, canonical.Call("", "g", "")),
		"reasoning":      {Blocks: []canonical.Block{thought, canonical.Text("Hi"), call}, Usage: canonical.Usage{Input: 9, Output: 3, CacheRead: 2, CacheWrite: 1, Reasoning: 1}},
		"cut in a call":  {Blocks: []canonical.Block{canonical.Call("call_1", "f", `{"n`)}, Partial: true},
		"cut in thought": {Blocks: []canonical.Block{{Kind: canonical.KindReasoning, Text: "hm"}}, Partial: true},
	}
	for _, f := range formats.All {
		if _, ok := answerJudges[f.Name]; !ok {
			if f.Name != "mistral" {
				t.Errorf("%s has no judge of answers", f.Name)
			}
			continue
		}
		for name, answer := range answers {
			answer.Role = canonical.RoleAssistant
			for _, origin := range []string{"", f.Name} {
				answer.Origin.Format = origin
				judgePlayed(t, fmt.Sprintf("%s from %q", name, origin), answer, f.Name)
			}
		}
	}
}

// The samples have members that are invented or broken on purpose, and those go back to their own format.
func TestSampleAnswersInOtherFormats(t *testing.T) {
	for _, name := range matches(t, "../provider/testdata/lossless/*.json") {
		from := strings.Split(filepath.Base(name), ".")[1]
		conversation, err := provider.Decode(provider.Format(from), readFile(t, name))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for i, turn := range conversation.Turns {
			for format := range answerJudges {
				if turn.Role == canonical.RoleAssistant && formats.Find(format).Family != formats.Find(from).Family {
					judgePlayed(t, fmt.Sprint(name, ", turn ", i+1), turn, format)
				}
			}
		}
	}
}

func TestAnthropicRefusal(t *testing.T) {
	_, body := play(t, canonical.Assistant("Hi"), "anthropic", false, "another question")
	if err := judgeAnthropicAs("ErrorResponse")(body); err != nil {
		t.Error(err)
	}
}

func TestTheJudgesOfAnswersMissAMember(t *testing.T) {
	for format, member := range map[string]string{
		"openai-chat": "created", "openai-responses": "call_id", "anthropic": "stop_sequence", "gemini": "candidates",
		"gemini-interactions": "status", "ollama": "done", "bedrock": "totalTokens",
	} {
		judge := answerJudges[format]
		for stream, judge := range map[bool]func([]byte) error{false: judge.response, true: judge.stream} {
			_, body := play(t, canonical.Assistant("Hi", canonical.Call("c", "f", "{}")), format, stream, "q")
			if judge(bytes.ReplaceAll(body, []byte(`"`+member+`"`), []byte(`"x`+member[1:]+`"`))) == nil {
				t.Errorf("%s, streamed %t: the judge does without %s", format, stream, member)
			}
		}
	}
}
