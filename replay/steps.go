package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// Step is an answer, and the request that led to it.
type Step struct {
	Conversation string          `json:"conversation"`
	Seq          int             `json:"turn"` // of the answer
	Format       provider.Format `json:"format"`
	// Model is for the formats that take it in the URL, such as Gemini. It is empty if none is known.
	Model   string          `json:"model,omitzero"`
	Request json.RawMessage `json:"request"`
	// Tools are those that the request had.
	Tools []canonical.Tool `json:"tools"`
	// Answer is the recorded turn, less its Setup.
	Answer canonical.Turn `json:"answer"`
	// Report lists what the export repaired or left out.
	Report []provider.Change `json:"report,omitempty"`
}

// WriteTo writes the step as one line of JSON, in which the request keeps its
// bytes. Package encoding/json would spell some of its characters otherwise.
func (s Step) WriteTo(w io.Writer) (int64, error) {
	line, err := jsonv2.Marshal(s, jsonx.Lenient, jsontext.PreserveRawStrings(true), jsonv2.Deterministic(true))
	if err != nil {
		return 0, fmt.Errorf("turn %d: %w", s.Seq, err)
	}
	n, err := w.Write(append(line, '\n'))
	return int64(n), err
}

// StepOptions are the choices of [Steps].
type StepOptions struct {
	// Format is that of the requests. Empty means the one that each answer was
	// made in, or openai-chat for one that the app made.
	Format provider.Format
	// Model and IDs replace those that the request had.
	Model string
	IDs   provider.IDs
	// Models, if not nil, is [history.ExportOptions.Models]. It is a pointer so that StepOptions can be compared.
	Models *provider.Models
}

// Steps yields a step for each assistant turn of the live branch. An error ends it.
//
// In the format that it was exported in, a request has the bytes that were sent, or
// its report has a [provider.ChangeRepeat].
// One that was imported or recorded keeps its own ids there.
func Steps(ctx context.Context, chat *history.Conversation, opts StepOptions) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		for t, err := range chat.Turns(ctx, history.TurnsOptions{}) {
			if err != nil {
				yield(Step{}, err)
				return
			}
			if !isAnswer(&t) {
				continue
			}
			s, err := stepTo(ctx, chat, t, opts)
			if !yield(s, err) || err != nil {
				return
			}
		}
	}
}

func isAnswer(t *canonical.Turn) bool { return t.Role == canonical.RoleAssistant && !t.Summary }

func stepTo(ctx context.Context, chat *history.Conversation, answer canonical.Turn, opts StepOptions) (Step, error) {
	made := provider.Format(answer.Origin.Format)
	if opts.Format == "" {
		opts.Format = made
		if !slices.Contains(provider.Formats(), made) {
			opts.Format = provider.OpenAIChat
		}
	}
	if opts.Format == made && answer.Imported {
		opts.IDs = cmp.Or(opts.IDs, provider.OriginalIDs)
	}
	if opts.Format == made && answer.Request != nil {
		opts.Model = cmp.Or(opts.Model, answer.Request.Model)
	}
	repeat := history.ExportOptions{Repeat: answer.Seq, Model: opts.Model, IDs: opts.IDs}
	if opts.Models != nil {
		repeat.Models = *opts.Models
	}
	req, err := chat.Export(ctx, opts.Format, repeat)
	if err != nil {
		return Step{}, fmt.Errorf("the request for turn %d: %w", answer.Seq, err)
	}
	s := Step{Conversation: chat.ID(), Seq: answer.Seq, Format: opts.Format, Model: req.Model, Request: req.Body, Report: req.Report}
	s.Tools = slices.Clone(toolsOf(&answer))
	answer.Setup = nil
	s.Answer = answer
	return s, nil
}
