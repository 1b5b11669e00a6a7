package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/parallel"
	"github.com/histstore/histstore/internal/stored"
)

// IDs says which call ids go on the wire. The zero value is the canonical ones,
// as the target spells them.
type IDs string

// The other choices. Each holds only where the target allows it.
const (
	OriginalIDs IDs = "original" // the raw ids, or lack of them, that the calls arrived with
	NoIDs       IDs = "none"
)

// EncodeOptions are the choices of one [Encode].
type EncodeOptions struct {
	// Setup holds the model, system prompt, tools and token limit. Nil means the last turn's.
	Setup      *canonical.Setup
	IDs        IDs
	ToolChoice ToolChoice
	Stream     bool                       // ask for a stream, with usage
	Set        map[string]json.RawMessage // further top-level fields; null removes one
	Strict     bool                       // fail with a [*StrictError] in place of repairing

	// Text is for package history, which hands over turns as they are stored.
	Text stored.Form
}

// Encoded is a request, ready to send.
type Encoded struct {
	Body   json.RawMessage
	Report []Change
	// Seal is a digest of what Body tells the model, where signed thinking is bound
	// to that. It belongs in the canonical.Request of the answer.
	Seal uint32
}

// Encode writes one branch of a conversation as a request that the format takes.
// Turns that were never stored get the ids that an import would give them. The
// turns are not changed, and the result does not refer to them.
func Encode(f Format, turns []canonical.Turn, opts EncodeOptions) (Encoded, error) {
	e, err := newEncoder(f, turns, opts)
	if err != nil {
		return Encoded{}, err
	}
	defer e.release()

	e.repair()
	e.finishSettings()
	slices.SortStableFunc(e.report, func(a, b Change) int { return a.Seq - b.Seq })
	if opts.Strict {
		if broken := slices.DeleteFunc(slices.Clone(e.report), func(c Change) bool { return !c.Kind.broken() }); len(broken) > 0 {
			return Encoded{}, &StrictError{broken}
		}
	}
	return Encoded{Body: e.writeBody(), Report: slices.Clone(e.report), Seal: e.seal}, nil
}

// repair is the one pipeline of every target.
func (e *encoder) repair() {
	e.reserve()
	e.adapt()    // block by block: what the target can take at all
	e.spellIDs() // before the seal, which covers them
	e.arrange()  // every call answered, just after its turn
	e.checkSeals()
	e.limitCacheMarkers()
	e.group() // into messages, in an order of roles that the target takes
}

// An encoder is the state of one export.
type encoder struct {
	*dialect
	spelling ident.Rules
	opts     EncodeOptions
	turns    []canonical.Turn
	setup    *canonical.Setup
	model    string
	body     *jsonx.Value // the request's settings
	choice   ToolChoice   // what body has yet to say
	seal     uint32
	size     int // a little more than the messages need

	extras    map[string]string // by template, see noteExtras
	documents map[string]int    // how often each name is in use

	scratch
}

// scratch is the memory that one export leaves to the next.
type scratch struct {
	system   []part // the leading system prompt, if the format keeps it apart
	parts    []part // in stored order
	out      []part // in wire order
	outputs  []part // the content of the results
	deferred []part // media that waits for a place
	messages []message
	calls    []callState
	open     []int // the calls with no result so far
	report   []Change
	used     map[[9]byte]bool // Mistral's ids
	shares   [parallel.MaxWorkers][]byte
}

// A part is a block on its way to the wire.
type part struct {
	block *canonical.Block // nil for a message that has none
	turn  *canonical.Turn  // nil if the export made it up
	form  string           // the template to write it with
	role  canonical.Role
	call  int  // for a call or its result, the index in calls; else -1
	own   bool // it arrived in this format, and keeps its wire form
	sign  signing
	runOn bool // it goes on with the sentence of the text before it
	keep  bool // its Responses item id is sent

	first, end int // a result's content is outputs[first:end]
}

type signing uint8

const (
	unsigned signing = iota
	ownSignature
	standInSignature
)

func (p *part) is(kind canonical.Kind) bool { return p.block != nil && p.block.Kind == kind }

// edit gives p a block of its own to change.
func (p *part) edit() *canonical.Block {
	b := *p.block
	p.block = &b
	return p.block
}

var encoders = sync.Pool{New: func() any { return &encoder{scratch: scratch{used: map[[9]byte]bool{}}} }}

func newEncoder(f Format, turns []canonical.Turn, opts EncodeOptions) (*encoder, error) {
	d, err := lookup(f)
	if err != nil {
		return nil, err
	}
	if opts.IDs != "" && opts.IDs != OriginalIDs && opts.IDs != NoIDs {
		return nil, fmt.Errorf("unknown choice of ids %q: use %s or %s", opts.IDs, OriginalIDs, NoIDs)
	}
	if !opts.Text.Escaped() {
		turns = prepare(turns)
	}
	e := encoders.Get().(*encoder)
	e.dialect, e.spelling, e.opts, e.turns = d, ident.For(string(f)), opts, turns
	if e.setup = opts.Setup; e.setup == nil && len(turns) > 0 {
		e.setup = turns[len(turns)-1].Setup
	}
	e.setup = cmp.Or(e.setup, &canonical.Setup{})
	e.model = e.setup.Models[string(f)]
	if err := e.startSettings(); err != nil {
		e.release()
		return nil, err
	}
	return e, nil
}

func (e *encoder) release() {
	clear(e.used)
	*e = encoder{scratch: scratch{
		system: reset(e.system), parts: reset(e.parts), out: reset(e.out), outputs: reset(e.outputs), deferred: reset(e.deferred),
		messages: reset(e.messages), calls: reset(e.calls), open: e.open[:0], report: reset(e.report), used: e.used, shares: e.shares,
	}}
	encoders.Put(e)
}

// reserve makes room for what an ordinary history needs, as growing would cost more than the repair.
func (e *encoder) reserve() {
	n := len(e.turns)
	e.parts, e.out, e.messages = slices.Grow(e.parts, n*5/3), slices.Grow(e.out, n*5/3), slices.Grow(e.messages, n)
	e.calls, e.outputs = slices.Grow(e.calls, n/2), slices.Grow(e.outputs, n/2)
}

func reset[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// prepare returns a copy of turns as the store would hand them over.
func prepare(turns []canonical.Turn) []canonical.Turn {
	conversation := canonical.ContextID(turns)
	unstored := slices.ContainsFunc(turns, func(t canonical.Turn) bool { return t.Seq == 0 })
	turns = slices.Clone(turns)
	var pairs pairing.State
	for i := range turns {
		t := &turns[i]
		if t.Blocks = escapeBlocks(t.Blocks); t.Seq == 0 {
			if t.Seq = 1; i > 0 {
				t.Seq, t.Parent = turns[i-1].Seq+1, turns[i-1].Seq
			}
			t.Key = cmp.Or(t.Key, canonical.TurnKey(conversation, t.Seq))
		}
		if unstored {
			pairs.Step(t)
		}
	}
	return turns
}

func escapeBlocks(blocks []canonical.Block) []canonical.Block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		blocks[i].Text, blocks[i].Content = jsonx.Escape(blocks[i].Text), escapeBlocks(blocks[i].Content)
	}
	return blocks
}

// note adds to the report. detail must not refer to the turns' memory.
func (e *encoder) note(kind ChangeKind, t *canonical.Turn, detail string) {
	change := Change{Kind: kind, Detail: detail}
	if t != nil {
		change.Seq = t.Seq
	}
	e.report = append(e.report, change)
}

func (e *encoder) notef(kind ChangeKind, t *canonical.Turn, format string, args ...any) {
	e.note(kind, t, fmt.Sprintf(format, args...))
}

func (e *encoder) native(t *canonical.Turn) bool {
	return t != nil && t.Origin.Format == string(e.format)
}

// owns reports whether a turn keeps its wire forms. Many vendors speak openai-chat, and
// hide reasoning in fields of their own, so there an answer keeps them only for its vendor.
func (e *encoder) owns(t *canonical.Turn) bool {
	return e.native(t) && (e.format != OpenAIChat || t.Role != canonical.RoleAssistant || e.sameModel(t) || madeBy(t) == "" || vendor(madeBy(t)) == vendor(e.model))
}

// isPrefill reports whether t is the start of an answer that an imported request ends with.
func (e *encoder) isPrefill(t *canonical.Turn) bool {
	return e.asSent(t) && t.Imported && !t.Partial && t.Role == canonical.RoleAssistant && t == &e.turns[len(e.turns)-1] &&
		(e.family == anthropicFamily && len(t.Blocks) == 0 || prefillFlags.Replace(t.Wire) != t.Wire)
}

// asSent reports whether a turn is to keep the shape that it arrived in, wherever that is legal.
func (e *encoder) asSent(t *canonical.Turn) bool { return e.opts.IDs == OriginalIDs && e.native(t) }
