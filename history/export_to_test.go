package history_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// A pieceWriter counts its writes, and fails them if it has an error.
type pieceWriter struct {
	bytes.Buffer
	writes int
	err    error
}

func (w *pieceWriter) Write(p []byte) (int, error) {
	w.writes++
	if w.err != nil {
		return 0, w.err
	}
	return w.Buffer.Write(p)
}

// megabyteChat has 1.2 MB of text, and then some more turns.
func megabyteChat(t *testing.T, more ...canonical.Turn) *history.Conversation {
	c := inMemory(t).Conversation("c")
	say(c, sixtyTurns(strings.Repeat("word ", 4000))...)
	say(c, append(more, canonical.User("question"))...)
	return c
}

func TestExportToWritesWhatExportReturns(t *testing.T) {
	small := new(canonical.Setup)
	for _, format := range provider.Formats() {
		small.Avoid = append(small.Avoid, canonical.Avoidance{Format: string(format), Model: "m", What: "body-bytes", Number: 1_000_000})
	}
	for name, c := range map[string]struct {
		more     []canonical.Turn
		opts     history.ExportOptions
		inPieces bool
	}{
		"text":                      {inPieces: true},
		"more than the model takes": {opts: history.ExportOptions{Setup: small}, inPieces: true},
		"an image that is left out once the body is measured": {
			more: []canonical.Turn{canonical.User("look", screenshot())}, opts: history.ExportOptions{Setup: small},
		},
		"strict":   {opts: history.ExportOptions{Strict: true}},
		"repeated": {opts: history.ExportOptions{Repeat: 60}},
	} {
		t.Run(name, func(t *testing.T) {
			chat := megabyteChat(t, c.more...)
			c.opts.Model = "m"
			for _, format := range provider.Formats() {
				want := export(t, chat, format, c.opts)
				var w pieceWriter
				got := must(chat.ExportTo(background, &w, format, c.opts))
				equal(t, bytes.Equal(w.Bytes(), want.Body), true)
				equal(t, []any{got.Body == nil, got.Report, got.Tokens}, []any{true, want.Report, want.Tokens})
				equal(t, w.writes > 1, c.inPieces)
				if c.opts.Setup != nil {
					expect(t, fmt.Append(nil, got.Report), "and the model takes 1000000")
				}
			}
		})
	}
}

func TestAnAnswerToExportToIsStoredWithItsDigest(t *testing.T) {
	chat := megabyteChat(t)
	opts := history.ExportOptions{Model: "m"}
	whole := export(t, chat, provider.OpenAIChat, opts)
	req := must(chat.ExportTo(background, io.Discard, provider.OpenAIChat, opts))
	got := must(chat.AppendResponse(background, req, answer("a")))
	want := must(chat.AppendResponseWith(background, whole, answer("a"), history.ResponseOptions{AnyHead: true}))
	equal(t, got.Request, want.Turns[0].Request)
}

func TestExportToWritesNothingOfAnExportThatFails(t *testing.T) {
	chat := megabyteChat(t, calling("unanswered"))
	var w pieceWriter
	_, err := chat.ExportTo(background, &w, provider.OpenAIChat, history.ExportOptions{Strict: true})
	_ = failsAs[*provider.StrictError](t, err)
	equal(t, w.writes, 0)
}

func TestExportToStopsAtItsWritersError(t *testing.T) {
	chat := megabyteChat(t)
	for _, opts := range []history.ExportOptions{{}, {Last: 1}} {
		w := pieceWriter{err: errors.New("the pipe is closed")}
		fails(t, errOf(chat.ExportTo(background, &w, provider.OpenAIChat, opts)), w.err)
		equal(t, w.writes, 1)
	}
}
