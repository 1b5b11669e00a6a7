package history_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

func hasChange(req *history.Request, kind provider.ChangeKind) bool {
	return slices.ContainsFunc(req.Report, func(c provider.Change) bool { return c.Kind == kind })
}

// askAndAnswer stores a question and its answer, and returns that.
func askAndAnswer(t *testing.T, c *history.Conversation, question string) canonical.Turn {
	say(c, canonical.User(question))
	return must(c.AppendResponse(background, toChat(t, c, history.ExportOptions{Model: unknownModel}), answer("Yes")))
}

func differs(t *testing.T, c *history.Conversation, opts history.ExportOptions) bool {
	return hasChange(toChat(t, c, opts), provider.ChangeRepeat)
}

func TestRepeatSaysWhenItGivesOtherBytes(t *testing.T) {
	c := imported(t, provider.OpenAIChat, `{"seed":1,"messages":[{"role":"user","content":"Hi"}]}`)
	seq := askAndAnswer(t, c, "Well?").Seq
	equal(t, differs(t, c, history.ExportOptions{Repeat: seq}), false)

	newerRules := must(provider.DecodeModels([]byte(`{"acme-9":{"refused_settings":["seed"]}}`)))
	equal(t, differs(t, c, history.ExportOptions{Repeat: seq, Models: newerRules}), true)

	for _, asked := range []history.ExportOptions{{Model: "another"}, {System: "Be brief."}, {Last: 1}, {Stream: true}} {
		asked.Repeat = seq
		equal(t, differs(t, c, asked), false)
	}
	equal(t, hasChange(export(t, c, provider.Anthropic, history.ExportOptions{Repeat: seq}), provider.ChangeRepeat), false)
}

func TestTheDigestIsOfTheExportWhateverTheAppDoesWithTheBody(t *testing.T) {
	for name, c := range map[string]struct {
		use       func(*history.Request)
		hasDigest bool
	}{
		"dropped":     {func(req *history.Request) { req.Body = nil }, true},
		"replaced":    {func(req *history.Request) { req.Body = []byte("{}") }, true},
		"overwritten": {func(req *history.Request) { req.Body = append(req.Body[:0], "{}"...) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			chat := longChat(inMemory(t))
			req := toChat(t, chat, history.ExportOptions{})
			c.use(req)
			stored := must(chat.AppendResponse(background, req, answer("Yes")))
			equal(t, stored.Request.Digest != 0, c.hasDigest)
			equal(t, differs(t, chat, history.ExportOptions{Repeat: stored.Seq}), false)
		})
	}
}

func TestRedactionErasesTheDigestsThatCouldConfirmAGuess(t *testing.T) {
	c := inMemory(t).Conversation("c")
	before := askAndAnswer(t, c, "Hi")
	later := []canonical.Turn{askAndAnswer(t, c, "My PIN is 4711"), askAndAnswer(t, c, "Thanks")}
	equal(t, must(c.Redact(background, history.RedactOptions{Text: "4711"})).Turns, 1)

	equal(t, must(c.Turn(background, before.Seq)).Request.Digest, before.Request.Digest)
	equal(t, differs(t, c, history.ExportOptions{Repeat: before.Seq}), false)
	for _, turn := range later {
		now := must(c.Turn(background, turn.Seq))
		equal(t, now.Request.Digest, 1)
		equal(t, now.Redacted, "")
		equal(t, differs(t, c, history.ExportOptions{Repeat: turn.Seq}), true)
	}
	equal(t, differs(t, c, history.ExportOptions{Repeat: askAndAnswer(t, c, "More").Seq}), false)
}

func TestVersion1HasNoDigest(t *testing.T) {
	v1 := over(t, ofVersion(1))
	c := v1.Conversation("c")
	seq := askAndAnswer(t, c, "Hi").Seq
	equal(t, must(c.Turn(background, seq)).Request.Digest, 0)

	v2 := inMemory(t).Conversation("copy")
	askAndAnswer(t, v2, "Hi")
	must(v1.Import(background, must(v2.Dump(background)), history.ImportOptions{}))
	equal(t, must(v1.Conversation("copy").Turn(background, seq)).Request.Digest, 0)
}

// readerFunc makes a reader of a function.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestARequestsBodyIsNotHeldWhileItsAnswerArrives(t *testing.T) {
	chat := history.New(memory.New()).NewConversation()
	if _, err := chat.Append(t.Context(), canonical.User(strings.Repeat("long ", 10_000))); err != nil {
		t.Fatal(err)
	}
	req, err := chat.Export(t.Context(), provider.OpenAIChat, history.ExportOptions{Model: "m"})
	if err != nil {
		t.Fatal(err)
	}
	body := weak.Make(&req.Body[0])
	answer := strings.NewReader(`{"choices":[{"message":{"role":"assistant","content":"ok"}}]}`)
	turn, err := chat.AppendResponse(t.Context(), req, readerFunc(func(p []byte) (int, error) {
		runtime.GC()
		if body.Value() != nil {
			t.Error("the body is still in memory")
		}
		return answer.Read(p)
	}))
	if err != nil || turn.Request.Digest == 0 {
		t.Errorf("got %+v, %v", turn.Request, err)
	}
}
