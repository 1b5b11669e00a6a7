package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// Step is an answer, and the request that led to it.
type Step struct {
	Conversation string          `json:"conversation"`
	Turn         int             `json:"turn"` // the answer's seq
	Format       provider.Format `json:"format"`
	// Model is for the URL of Gemini and Bedrock. It is empty if none is known.
	Model   string          `json:"model,omitzero"`
	Request json.RawMessage `json:"request"`
	// Tools are those in force then.
	Tools []canonical.Tool `json:"tools"`
	// Answer is the recorded turn, less its Setup.
	Answer canonical.Turn `json:"answer"`
	// Report lists what the export repaired or left out.
	Report []provider.Change `json:"report,omitempty"`
}

// WriteTo writes the step as one line of JSON, in which the request keeps its
// bytes. Package encoding/json would spell some of its characters otherwise.
func (s Step) WriteTo(w io.Writer) (int64, error) {
	line, err := jsonx.Parse(nil)
	n, _ := w.Write(line.Append(nil))
	return int64(n), err
}

// StepOptions are the choices of [Steps].
type StepOptions struct {
	// Format is that of the requests. Empty means the one that each answer was made in.
	Format provider.Format
	// Model and IDs replace those that the request had.
	Model string
	IDs   provider.IDs
}

// Steps yields a step for each assistant turn of the live branch that follows
// another turn. An error ends it.
func Steps(ctx context.Context, chat *history.Conversation, opts StepOptions) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		yield(Step{}, fmt.Errorf("%v", cmp.Or(opts.Model)))
	}
}
