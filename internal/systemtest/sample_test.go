package systemtest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/media/mediatest"
	"github.com/histstore/histstore/provider"
)

const (
	sampleSize = 20
	secret     = "4111-1111" // in every conversation of the sample
)

var owners = []string{"ada", "bo", "cy"}

func sampleID(i int) string { return fmt.Sprintf("chat-%02d", i) }

// sampleImage returns the bytes of a well-used file: conversations that grew side by
// side, with owners, keys, tools, attachments, branches and a fork, and one that was deleted.
func sampleImage(t *testing.T) []byte {
	path := newPath(t)
	h := open(t, path)
	r := rand.New(rand.NewPCG(3, 0))
	for step := range 2 {
		for i := range sampleSize {
			converse(t, h.ForOwner(owners[i%len(owners)]).Conversation(sampleID(i)), r, step == 1 && i%2 == 0)
		}
	}
	last := h.Conversation(sampleID(sampleSize - 1))
	must(t, last.Delete(t.Context()))
	_, err := h.Conversation(sampleID(0)).Fork(t.Context(), history.ForkOptions{ID: last.ID(), At: 3})
	must(t, err)
	must(t, h.Close())
	image, err := os.ReadFile(path)
	must(t, err)
	return image
}

// converse adds a question, a model's call and its result; on a new branch, if edit is set.
func converse(t *testing.T, chat *history.Conversation, r *rand.Rand, edit bool) {
	ctx := t.Context()
	question := canonical.User("Charge " + secret + " for " + noise(r, 10))
	question.Key = noise(r, 1)
	opts := history.AppendOptions{Labels: canonical.Labels{Title: "Card " + secret}}
	if edit {
		opts.Replace = 1
	}
	_, err := chat.AppendWith(ctx, opts, question)
	must(t, err)
	req, err := chat.Export(ctx, provider.Anthropic, history.ExportOptions{
		Model: "claude", System: "You bill " + chat.ID(),
		Tools: []canonical.Tool{{Name: "charge", Parameters: []byte(`{"type":"object"}`)}},
	})
	must(t, err)
	answer, err := chat.AppendResponse(ctx, req, strings.NewReader(`{"type":"message","role":"assistant",
		"content":[{"type":"tool_use","id":"toolu_1","name":"charge","input":{"card":"`+secret+`"}}],
		"stop_reason":"tool_use","usage":{"input_tokens":30,"output_tokens":9}}`))
	must(t, err)
	_, err = chat.Append(ctx, canonical.Result(answer.Calls()[0].ID, noise(r, 1<<r.IntN(10)), sampleFiles[r.IntN(len(sampleFiles))]))
	must(t, err)
}

var sampleFiles = []canonical.Block{
	canonical.Attachment("image/png", mediatest.Bytes(mediatest.Noise(8, 8))),
	canonical.Attachment("image/png", mediatest.Bytes(mediatest.Noise(40, 40))),
	canonical.Attachment("text/plain", []byte("Receipt for "+secret)),
}

func writeImage(t *testing.T, image []byte) string {
	path := newPath(t)
	must(t, os.WriteFile(path, image, 0o600))
	return path
}
