package replay_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

// An app keeps a history of its own, and sends exports of it.
type app struct {
	t       *testing.T
	through http.RoundTripper
	chat    *history.Conversation
	heard   []string // the text of each answer
}

func newApp(t *testing.T, through http.RoundTripper) *app {
	return &app{t: t, through: through, chat: newHistory().Conversation("own")}
}

func (a *app) say(turns ...canonical.Turn) { must(a.chat.Append(a.t.Context(), turns...)) }

// try asks for an answer, and stores it. It returns false if the provider is overloaded.
func (a *app) try(f provider.Format, opts history.ExportOptions) (canonical.Turn, bool) {
	a.t.Helper()
	opts.Model = "m"
	req := must(a.chat.Export(a.t.Context(), f, opts))
	status, reply := post(a.t, a.through, "c", urlOf(f, opts.Stream), string(req.Body))
	if status == statusOverloaded {
		return canonical.Turn{}, false
	}
	if status != http.StatusOK {
		a.t.Fatalf("status %d: %s\nfor %s", status, reply, req.Body)
	}
	answer := must(a.chat.AppendResponse(a.t.Context(), req, strings.NewReader(reply)))
	a.heard = append(a.heard, answer.Text())
	return answer, true
}

func (a *app) ask(f provider.Format, opts history.ExportOptions) canonical.Turn {
	a.t.Helper()
	answer, _ := a.try(f, opts)
	return answer
}

// send sends turns that are not stored, and returns the answer.
func (a *app) send(f provider.Format, turns ...canonical.Turn) canonical.Turn {
	a.t.Helper()
	return a.sendBody(f, string(must(provider.Encode(f, turns, provider.EncodeOptions{})).Body))
}

func (a *app) sendBody(f provider.Format, body string) canonical.Turn {
	a.t.Helper()
	status, reply := post(a.t, a.through, "c", urlOf(f, false), body)
	if status != http.StatusOK {
		a.t.Fatalf("status %d: %s\nfor %s", status, reply, body)
	}
	answer := must(provider.DecodeResponse(f, strings.NewReader(reply), nil))
	a.heard = append(a.heard, answer.Text())
	return answer
}

// compact asks for a summary of the turns up to a seq, and keeps those that follow.
func (a *app) compact(f provider.Format, upTo int) {
	a.t.Helper()
	older := must(a.chat.Export(a.t.Context(), f, history.ExportOptions{At: upTo}))
	answer := a.send(f, append(must(provider.Decode(f, older.Body)).Turns, canonical.User("Sum it up."))...)
	summary := canonical.Summary(answer.Text())
	summary.Origin = answer.Origin
	summary.Request = &canonical.Request{Format: string(f)}
	if upTo < must(a.chat.Info(a.t.Context())).Head.Seq {
		summary.KeepFrom = upTo + 1
	}
	a.say(summary)
}

const statusOverloaded = 529

// model gives each answer in turn, in any format. A turn with no role stands for a failure.
func model(answers ...canonical.Turn) transport {
	return func(r *http.Request) (*http.Response, error) {
		answer := answers[0]
		answers = answers[1:]
		if answer.Role == "" {
			return respond(statusOverloaded, http.NoBody), nil
		}
		answer.Key = strings.Repeat("k", len(answers)+1) // so that no two calls have one id
		return playerOf(replay.PlayerOptions{Match: func(replay.Candidate) bool { return true }}, canonical.User("?"), answer).RoundTrip(r)
	}
}

func says(texts ...string) (answers []canonical.Turn) {
	for _, text := range texts {
		answers = append(answers, canonical.Assistant(text))
	}
	return answers
}

// dump returns a conversation as a fixture has it.
func dump(t *testing.T, chat *history.Conversation) canonical.Conversation {
	return must(provider.Decode(provider.Canonical, must(json.Marshal(must(chat.Dump(t.Context()))))))
}

// recordAndPlay runs an app through a recorder, and then against a player of what that
// stored, and against one of what the app stored. It returns the recorder's conversation.
func recordAndPlay(t *testing.T, upstream http.RoundTripper, run func(*app)) canonical.Conversation {
	t.Helper()
	h := newHistory()
	first := newApp(t, newRecorder(t, h, upstream))
	run(first)
	recordings := map[string]canonical.Conversation{"the recorder's": dump(t, h.Conversation("c"))}
	if _, err := first.chat.Info(t.Context()); err == nil {
		recordings["the app's own"] = dump(t, first.chat)
	}
	for name, recording := range recordings {
		p := must(replay.NewPlayer(recording, replay.PlayerOptions{}))
		again := newApp(t, p)
		run(again)
		equal(t, "answers from "+name, again.heard, first.heard)
		equal(t, "unplayed of "+name, p.Unplayed(), []int{})
	}
	return recordings["the recorder's"]
}

func wantOneBranch(t *testing.T, c canonical.Conversation, answers int) {
	t.Helper()
	equal(t, "live turns", len(c.Live()), len(c.Turns))
	for _, turn := range c.Turns {
		if turn.Request != nil {
			answers--
		}
		for _, b := range turn.Blocks {
			if b.Kind == canonical.KindResult && b.ID == "" {
				t.Errorf("turn %d has a result that answers no call", turn.Seq)
			}
		}
	}
	equal(t, "answers that are missing", answers, 0)
}

func picture(width int) canonical.Block {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 32))); err != nil {
		panic(err)
	}
	return canonical.Attachment("image/png", data.Bytes())
}

// peek returns a request's body, and leaves it to be read.
func peek(r *http.Request) string {
	body := string(must(io.ReadAll(r.Body)))
	r.Body = io.NopCloser(strings.NewReader(body))
	return body
}
