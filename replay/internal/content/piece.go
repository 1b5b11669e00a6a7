package content

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
)

// Piece is a text, a call, a result or an attachment, less what an export adds to it.
// With those before it, it stands for a branch; nil is the empty one.
type Piece struct {
	Before *Piece
	Turn   *canonical.Turn
	Block  *canonical.Block // nil for a gap

	kind canonical.Kind // empty for a gap, which stands for turns that were not read
	text string
	// padded is a text that is not the model's, with the white space around it. It keeps that when it is joined to another.
	padded string
	size   int // adds up alike for two groups that say the same
	// call names a call by its place and tool. A result has its call's, and an attachment its result's.
	call    string
	calls   int    // made so far in this answer
	orphan  bool   // a result whose call may have been left out
	summary *Piece // the latest on the branch
}

// Tree has the last piece of the branch that ends at each seq.
type Tree map[int]*Piece

// ReadRequest returns the last piece of turns that were never stored. Their seqs count from 1.
func ReadRequest(turns []canonical.Turn) *Piece { return Read(paired(turns))[len(turns)] }

// Read reads turns that are in the order of their seqs. Some may be missing.
func Read(turns []canonical.Turn) Tree {
	tree := Tree{0: nil}
	r := reader{calls: map[string]string{}}
	for i := range turns {
		t := &turns[i]
		before, known := tree[t.Parent]
		if !known {
			before = &Piece{Before: r.last, Turn: &canonical.Turn{Seq: t.Parent}}
		}
		r.last = before
		if before != nil || t.Role != canonical.RoleSystem {
			r.read(t)
		}
		tree[t.Seq] = r.last
	}
	return tree
}

type reader struct {
	last     *Piece
	calls    map[string]string // by id
	builtins pairing.Builtins
}

func (r *reader) read(t *canonical.Turn) {
	blocks := r.builtins.Blocks(t)
	for i := range blocks {
		b := &blocks[i]
		p := Piece{Turn: t, Block: b, kind: b.Kind}
		switch b.Kind {
		case canonical.KindCall:
			p.calls = 1
			if r.last.isModels() {
				p.calls += r.last.calls
			}
			p.call = fmt.Sprint(p.calls, " ", ident.PortableName.Spell(b.Name))
			p.text = jsonx.NormalArguments(b.Arguments)
			r.calls[b.ID] = p.call
			r.add(p)
		case canonical.KindResult:
			p.call = r.calls[b.ID]
			p.orphan = p.call == "" && (r.last == nil || r.last.calls == 0)
			r.readResult(p, b.Output())
		case canonical.KindText:
			r.readText(p, b.Text)
		default:
			r.readOther(p)
		}
	}
}

func (r *reader) add(p Piece) {
	p.Before = r.last
	p.size = 1
	if p.kind == canonical.KindText {
		p.size = lenWithoutSpace(p.text)
	}
	if r.last != nil {
		p.summary = r.last.summary
		if p.kind != canonical.KindCall && (r.last.isModels() || !p.isModels()) {
			p.calls = r.last.calls
		}
	}
	r.last = &p
	if p.Turn.Summary {
		p.summary = r.last
	}
}

func (r *reader) readText(p Piece, text string) {
	text = jsonx.ToValidText(text)
	leftOut := 0
	switch output, isOutput := phrase.CutOutputLabel(text); {
	case p.isModels():
		p.text = withoutSpace(phrase.WithoutThinking(text))
	case isOutput:
		p.kind = canonical.KindResult
		p.orphan = true
		r.readResult(p, output)
		return
	default:
		text = phrase.WithoutLabels(text)
		p.padded, leftOut = phrase.WithoutStandIns(text)
		p.text = strings.TrimSpace(p.padded)
	}
	if p.text != "" {
		r.add(p)
	}
	r.addLeftOut(p, leftOut)
}

// addLeftOut adds an attachment with no content for each that an export has left out of p.
func (r *reader) addLeftOut(p Piece, n int) {
	for range n {
		r.add(Piece{Turn: p.Turn, Block: p.Block, kind: canonical.KindMedia, call: p.call})
	}
}

func (r *reader) readResult(p Piece, output string) {
	text, leftOut := phrase.WithoutStandIns(unwrap(jsonx.ToValidText(output)))
	text = strings.TrimSpace(text)
	if leftOut > 0 {
		text = unwrap(text)
	}
	if !phrase.MeansNoOutput(text) {
		p.text = text
	}
	r.add(p)
	r.addLeftOut(p, leftOut)
	for i := range p.Block.Content {
		b := &p.Block.Content[i]
		r.readOther(Piece{Turn: p.Turn, Block: b, kind: b.Kind, call: p.call})
	}
}

// readOther reads media and opaque blocks, but not an answer's, which a client may drop from its echo.
func (r *reader) readOther(p Piece) {
	b := p.Block
	switch document := documentText(b); {
	case p.isModels():
		return
	case document != "": // most formats are sent it as text
		p.kind = canonical.KindText
		r.readText(p, document)
		return
	case b.Kind == canonical.KindMedia && b.Media != nil && cmp.Or(b.Media.Data, b.Media.URL, b.Text) != "":
		p.text = cmp.Or(b.Media.URL, b.Media.Data+b.Text)
	case b.Kind == canonical.KindMedia, b.Kind == canonical.KindOpaque && b.Name != stored.CachePoint:
		p.kind = canonical.KindOpaque
		p.text = jsonx.Normal(b.Wire.Form + b.Wire.Item)
	default:
		return
	}
	r.add(p)
}

func (p *Piece) isModels() bool { return p != nil && p.Turn.Role == canonical.RoleAssistant }

func (p *Piece) is(kind canonical.Kind) bool { return p != nil && p.kind == kind }

// IsAnswer reports whether the assistant said it, and no export could have made it up.
func (p *Piece) IsAnswer() bool { return p.isModels() && !p.isBridge() }

// IsUserText reports whether it is a text of the user's.
func (p *Piece) IsUserText() bool {
	return p.is(canonical.KindText) && p.Turn.Role == canonical.RoleUser
}

// beginsTurn reports whether nothing of its turn comes before it, or only results, which some formats keep apart.
func (p *Piece) beginsTurn() bool {
	if p.Before == nil || p.Before.Turn != p.Turn {
		return true
	}
	return p.Before.is(canonical.KindResult) && !p.is(canonical.KindResult) && p.call == ""
}

// First returns the piece that the branch begins with.
func (p *Piece) First() *Piece {
	for p != nil && p.Before != nil {
		p = p.Before
	}
	return p
}

// TurnEnds returns the last piece of each turn of the branch, newest first.
func (p *Piece) TurnEnds() (ends []*Piece) {
	for ; p != nil; p = p.Before {
		if len(ends) == 0 || ends[len(ends)-1].Turn != p.Turn {
			ends = append(ends, p)
		}
	}
	return ends
}
