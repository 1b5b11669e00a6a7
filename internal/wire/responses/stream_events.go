package responses

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

// A liveItem is how far the events of an item have come.
type liveItem struct {
	blocks []*events.Block // one, or one for each part of a message
	part   *stream.Node    // that got the last piece of text
}

// startLive begins the events of an item that is announced. Those of a message begin with its parts.
func (r *assembler) startLive(item *streamedItem, announced *jsonx.Value) {
	if item.echo || item.kind == "message" || len(item.live.blocks) > 0 || r.Events == nil {
		return
	}
	item.live.blocks = []*events.Block{r.Events.StartEntry(announced)}
}

// livePart returns the block that gets the text of a part, which is the item itself if that has no parts.
func (r *assembler) livePart(item *streamedItem, place textPlace, part *stream.Node) *events.Block {
	if item.echo || r.Events == nil {
		return nil
	}
	live := &item.live
	var last *events.Block
	if n := len(live.blocks); n > 0 {
		last = live.blocks[n-1]
	}
	switch {
	case place.list == "" || part == live.part:
	case place.item == "message":
		last.End()
		last = r.Events.Start(canonical.Text(""))
		live.blocks = append(live.blocks, last)
	case last == nil:
		last = r.Events.Start(canonical.Block{Kind: canonical.KindReasoning})
		live.blocks = append(live.blocks, last)
	case live.part != nil:
		last.Add(wire.PartSeparator)
	}
	live.part = part
	return last
}

// endLive sends what only the final form of an item shows, and ends its blocks.
func (r *assembler) endLive(item *streamedItem, final *jsonx.Value) {
	if item.echo {
		return
	}
	for i, b := range r.Events.PeekEntry(final) {
		if i == len(item.live.blocks) {
			item.live.blocks = append(item.live.blocks, r.Events.Start(b))
		}
		item.live.blocks[i].EndAs(b)
	}
}
