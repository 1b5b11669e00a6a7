package history

import (
	"maps"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// DraftPiece is what one block of a draft has grown by.
type DraftPiece struct {
	Block int            `json:"block"` // the block's number, by which the draft's blocks are ordered
	Kind  canonical.Kind `json:"kind"`  // text, reasoning or call
	// Name and RawID are those of a call.
	Name  string `json:"name,omitzero"`
	RawID string `json:"raw_id,omitzero"`
	// Text is added to the block's text so far, or to a call's arguments.
	Text string `json:"text,omitzero"`
	// Discard takes back all that the block has had, as [provider.EventDiscard] does.
	Discard bool `json:"discard,omitzero"`
}

// A pieceBuffer gathers events into pieces.
type pieceBuffer struct {
	pieces []DraftPiece
	texts  [][]byte // one for each piece
}

func (b *pieceBuffer) add(e provider.Event) {
	isDrafted := e.Block == canonical.KindText || e.Block == canonical.KindReasoning || e.Block == canonical.KindCall
	if !isDrafted || e.Text == "" && e.Kind != provider.EventDiscard {
		return
	}
	piece := DraftPiece{Block: e.Index, Kind: e.Block, Name: e.Name, RawID: e.RawID, Discard: e.Kind == provider.EventDiscard}
	if len(b.pieces) == 0 || b.pieces[len(b.pieces)-1] != piece {
		b.pieces = append(b.pieces, piece)
		b.texts = append(b.texts, nil)
	}
	last := len(b.texts) - 1
	b.texts[last] = append(b.texts[last], e.Text...)
}

// take returns the pieces, and empties the buffer.
func (b *pieceBuffer) take() []DraftPiece {
	pieces := b.pieces
	for i := range pieces {
		pieces[i].Text = string(b.texts[i])
	}
	*b = pieceBuffer{}
	return pieces
}

// joinPieces joins pieces into their blocks.
func joinPieces(pieces []DraftPiece) (blocks []canonical.Block) {
	latest := map[int]DraftPiece{}
	texts := map[int][]byte{}
	for _, p := range pieces {
		latest[p.Block] = p
		texts[p.Block] = append(texts[p.Block], p.Text...)
		if p.Discard {
			delete(texts, p.Block)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(texts)) {
		p := latest[number]
		block := canonical.Block{Kind: p.Kind, Text: string(texts[number])}
		if p.Kind == canonical.KindCall {
			block = canonical.Call(p.RawID, p.Name, block.Text)
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// asPieces is the reverse of joinPieces.
func asPieces(blocks []canonical.Block) (pieces []DraftPiece) {
	for i, b := range blocks {
		pieces = append(pieces, DraftPiece{Block: i, Kind: b.Kind, Name: b.Name, RawID: b.RawID, Text: b.Text + b.Arguments})
	}
	return pieces
}
