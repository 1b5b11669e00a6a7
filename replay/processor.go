package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/replay/internal/fingerprint"
	"github.com/histstore/histstore/store/bolt"
)

// ProcessorOptions describe a processor to [NewProcessor].
type ProcessorOptions struct {
	// Name is what its state is stored under. It must be set.
	Name string
	// Version and Config are its identity: when either changes, the state is rebuilt.
	Version string
	// Config is any value that encoding/json can write, such as a struct or a
	// json.RawMessage. The order and the spelling of its JSON do not count.
	Config any
	// Source holds its Go files, from go:embed, for a fingerprint. Nil means none.
	Source fs.FS
	// Abandoned folds every stored turn, not only the live branch. It is part of the identity.
	Abandoned bool
}

// Processor folds the turns of a conversation into state of type S, which it keeps
// with the conversation, so that each run reads only new turns. It is safe for concurrent use.
type Processor[S any] struct {
	opts                    ProcessorOptions
	fold                    func(*S, canonical.Turn) error
	definition, fingerprint string
	skipAttachments         bool // the fold does not look at them
}

// NewProcessor returns a processor that calls fold for each turn in order, starting
// from the zero S. The state is stored by encoding/json, so only what that keeps
// lasts. fold must change nothing else: after a crash or a rewind, it sees turns again.
func NewProcessor[S any](fold func(state *S, turn canonical.Turn) error, opts ProcessorOptions) (*Processor[S], error) {
	if opts.Name == "" || fold == nil {
		return nil, fmt.Errorf("%w: a processor needs a name and a fold function", history.ErrInvalid)
	}
	p := &Processor[S]{opts: opts, fold: fold}
	config, err := json.Marshal(opts.Config)
	if err == nil {
		p.definition, err = canonical.DefinitionHash(nil, map[string]json.RawMessage{"config": config, "abandoned": fmt.Append(nil, opts.Abandoned)})
	}
	if err != nil {
		return nil, fmt.Errorf("the configuration of processor %q: %w", opts.Name, err)
	}
	p.fingerprint, err = fingerprint.Of(opts.Source)
	if err != nil {
		return nil, fmt.Errorf("the source of processor %q: %w", opts.Name, err)
	}
	return p, nil
}

// Run says what [Processor.Run] did.
type Run struct {
	Turns int `json:"turns"` // how many it folded
	// Resumed says that it went on from stored state, not from the first turn.
	Resumed bool `json:"resumed"`
	// Fingerprint is that of the code that ran. It is empty if there is no source.
	Fingerprint string `json:"fingerprint"`
	Drift       Drift  `json:"drift"`
}

// Run folds the turns that are new since the last run, and stores the state together
// with its cursor. With an error nothing is stored. In a database that was opened for
// reading only, it returns the state without storing it.
func (p *Processor[S]) Run(ctx context.Context, chat *history.Conversation) (S, Run, error) {
	return p.run(ctx, chat, runOptions{ignoreSaveError: func(err error) bool { return errors.Is(err, bolt.ErrReadOnly) }})
}

// AcceptDrift runs the processor, and declares that its present code means the same
// as the code that made the conversation's state. The state is kept.
func (p *Processor[S]) AcceptDrift(ctx context.Context, chat *history.Conversation) error {
	_, _, err := p.run(ctx, chat, runOptions{accept: true, ignoreSaveError: func(error) bool { return false }})
	return err
}

type runOptions struct {
	// accept declares that the present code means the same as the code that made the state.
	accept bool
	// ignoreSaveError reports whether a run still succeeds when saving its state fails with that error.
	ignoreSaveError func(error) bool
}

const statePrefix = "processor/"

// A checkpoint is one value in the store, so state and cursor cannot come apart.
type checkpoint struct {
	Version    string `json:"version"`
	Definition string `json:"definition"`
	provenance
	Cursor int             `json:"cursor"` // the seq of the last turn folded
	State  json.RawMessage `json:"state"`
}

// maxAttempts is how often a run is tried, as a rewind or a redaction during it makes it start again.
const maxAttempts = 10

func (p *Processor[S]) run(ctx context.Context, chat *history.Conversation, opts runOptions) (S, Run, error) {
	for attempt := 1; ; attempt++ {
		var state, zero S
		run, err := p.attempt(ctx, chat, &state, opts)
		if err == nil {
			return state, run, nil
		}
		if !errors.Is(err, errOutdated) || attempt == maxAttempts {
			return zero, Run{}, fmt.Errorf("processor %q: %w", p.opts.Name, err)
		}
	}
}

var errOutdated = errors.New("the conversation keeps being rewound or redacted")

func (p *Processor[S]) attempt(ctx context.Context, chat *history.Conversation, state *S, opts runOptions) (Run, error) {
	states, head, err := chat.States(ctx)
	if err != nil {
		return Run{}, err
	}
	stored := states[statePrefix+p.opts.Name]
	c := p.resume(stored)
	run := Run{Resumed: c.State != nil, Fingerprint: p.fingerprint, Drift: DriftUnknown}
	if run.Resumed {
		if err := json.Unmarshal(c.State, state); err != nil {
			return run, fmt.Errorf("the state in conversation %q no longer fits its type, so change the version: %w", chat.ID(), err)
		}
	}
	run.Turns, err = p.advance(ctx, chat, &c, state)
	if err != nil {
		return run, err
	}
	c.provenance = c.after(p.fingerprint, run.Turns > 0)
	if opts.accept {
		c.provenance = madeBy(p.fingerprint)
	}
	if p.fingerprint != "" {
		run.Drift = c.Drift
	}
	data, err := json.Marshal(c)
	if err != nil || bytes.Equal(data, stored) {
		return run, err
	}
	return run, p.save(ctx, chat, head, data, opts)
}

// resume returns the checkpoint to go on from. It has no state if the identity has changed.
func (p *Processor[S]) resume(stored []byte) checkpoint {
	fresh := checkpoint{Version: p.opts.Version, Definition: p.definition, provenance: madeBy(p.fingerprint)}
	var c checkpoint
	switch {
	case json.Unmarshal(stored, &c) != nil || c.Version != fresh.Version:
		return fresh
	case c.Definition != fresh.Definition:
		if c.Fingerprint != "" {
			fresh.provenance = c.provenance // only a new version ends drift
		}
		return fresh
	}
	return c
}

// advance folds the turns after the cursor, and returns how many there were.
func (p *Processor[S]) advance(ctx context.Context, chat *history.Conversation, c *checkpoint, state *S) (n int, err error) {
	unread := history.TurnsOptions{After: c.Cursor, All: p.opts.Abandoned, SkipAttachments: p.skipAttachments}
	for t, err := range chat.Turns(ctx, unread) {
		if err != nil {
			return n, err
		}
		if err := p.fold(state, t); err != nil {
			return n, fmt.Errorf("conversation %q, turn %d: %w", chat.ID(), t.Seq, err)
		}
		c.Cursor = t.Seq
		n++
	}
	if n > 0 {
		c.State, err = json.Marshal(state)
	}
	return n, err
}

// save stores a checkpoint. It fails with errOutdated if the conversation was rewound or redacted since head was read.
func (p *Processor[S]) save(ctx context.Context, chat *history.Conversation, head history.Head, data []byte, opts runOptions) error {
	err := chat.SetState(ctx, statePrefix+p.opts.Name, head, data)
	if _, conflict := errors.AsType[*history.ConflictError](err); conflict {
		return errOutdated
	}
	if err == nil || !opts.ignoreSaveError(err) {
		return err
	}
	// Nothing was saved, so SetState has not checked the head.
	info, err := chat.Info(ctx)
	if err == nil && info.Head.Epoch != head.Epoch {
		return errOutdated
	}
	return err
}
