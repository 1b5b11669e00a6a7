package provider

import (
	"io"
	"math/bits"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// writeBody writes the settings, with the messages in the place of the history. It may use the memory of spare.
func (e *encoder) writeBody(spare []byte) []byte {
	history := e.Settings.Get(e.Layout.History)
	size := e.Size + e.Size/64 + len(e.Setup.Settings) + 1024
	if e.writesInPieces() {
		size = min(size, 2*pieceSize)
	}
	dst := spare[:0]
	if cap(dst) < size {
		dst = jsonx.Buffer(roundUp(size))
	}
	dst = append(dst, '{')
	for i, member := range e.Settings.Members() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = wire.AppendString(dst, member.Name)
		dst = append(dst, ':')
		if member == history {
			dst = e.writeHistory(dst, history.Kind())
		} else {
			dst = append(dst, jsonx.ToValidJSON(member.JSON())...)
		}
	}
	return append(dst, '}')
}

// roundUp adds at most a sixteenth to a size. The bodies of a growing conversation then mostly take
// the same room, so that each can have the memory of an earlier one, which spares a third of the page faults.
func roundUp(size int) int {
	step := 1 << max(bits.Len(uint(size))-5, 0)
	return (size + step - 1) / step * step
}

// writeHistory writes a list, or the shorthand for one message if the imported request had that.
func (e *encoder) writeHistory(dst []byte, imported jsonx.Kind) []byte {
	oneQuestion := len(e.Messages) == 1 && e.Messages[0].Role == canonical.RoleUser
	if oneQuestion && e.Hooks.WriteShorthand != nil {
		if short := e.Hooks.WriteShorthand(&e.Export, dst, &e.Messages[0], imported); len(short) > len(dst) {
			return short
		}
	}
	return append(e.writeMessages(append(dst, '[')), ']')
}

func (e *encoder) writeMessages(dst []byte) []byte {
	for i := range e.Messages {
		if i > 0 {
			dst = append(dst, ',')
		}
		if e.rounds.cache != nil && e.beginsRound(i) {
			dst = e.rounds.writeCached(dst, i, e.Messages[i].Parts[0].Turn)
		}
		dst = e.WriteMessage(dst, &e.Messages[i])
		if len(dst) >= pieceSize && e.writesInPieces() {
			e.output.write(e.branch.Output, dst)
			dst = dst[:0]
		}
	}
	return dst
}

// pieceSize is small enough for the processor's cache.
const pieceSize = 256 << 10

// writesInPieces reports whether the body goes to the branch's Output. It cannot if it may yet be refused, or written again with less media.
func (e *encoder) writesInPieces() bool {
	return e.branch.Output != nil && !e.opts.Strict && e.media.sent == 0
}

// An outputState is what has become of the pieces of a body.
type outputState struct {
	size int
	err  error // the first, after which nothing is written
}

func (o *outputState) write(w io.Writer, piece []byte) {
	o.size += len(piece)
	if o.err == nil {
		_, o.err = w.Write(piece)
	}
}
