package provider

import (
	"math/bits"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/parallel"
	"github.com/histstore/histstore/internal/wire"
)

// writeBody writes the settings, with the messages in the place of the history. It may use the memory of spare.
func (e *encoder) writeBody(spare []byte) []byte {
	history := e.Settings.Get(e.Layout.History)
	dst := spare[:0]
	if size := e.Size + e.Size/64 + len(e.Setup.Settings) + 1024; cap(dst) < size {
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

// minShare is the fewest bytes that are worth writing on another core.
const minShare = 256 << 10

// writeMessages writes a long history in shares, one for each core. The first is written in place.
func (e *encoder) writeMessages(dst []byte) []byte {
	if e.rounds.cache != nil {
		return e.writeWithRounds(dst)
	}
	n := len(e.Messages)
	workers := min(parallel.Workers(e.Size, minShare), max(n, 1))
	if e.media.sent > e.Size/4 {
		workers = 1 // the other shares would hold their attachments a second time
	}
	e.shares[0] = dst
	parallel.Do(workers, func(w int) {
		share := e.shares[w]
		if w > 0 {
			share = slices.Grow(share[:0], e.Size/workers*9/8)
		}
		for i := n * w / workers; i < n*(w+1)/workers; i++ {
			if i > 0 {
				share = append(share, ',')
			}
			share = e.WriteMessage(share, &e.Messages[i])
		}
		e.shares[w] = share
	})
	dst = e.shares[0]
	e.shares[0] = nil // it is the caller's
	for _, share := range e.shares[1:workers] {
		dst = append(dst, share...)
	}
	return dst
}
