package migrations

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// splitAnswer cuts a message that holds its own results into the turns that a provider saw: an answer
// for each run of other blocks, and a tool's turn for each result. All have the message's key, which a
// tree numbers, and its time. The first has its metadata, and the last answer its usage and its stop.
func splitAnswer(whole canonical.Turn) []canonical.Turn {
	if !slices.ContainsFunc(whole.Blocks, isResult) {
		return []canonical.Turn{whole}
	}
	var turns []canonical.Turn
	lastAnswer := 0
	for i, b := range whole.Blocks {
		part := canonical.Turn{Key: whole.Key, Time: whole.Time, Setup: whole.Setup, Blocks: []canonical.Block{b}}
		switch {
		case isResult(b):
			part.Role = canonical.RoleTool
			part.Origin.Format = whole.Origin.Format
			turns = append(turns, part)
		case i == 0 || isResult(whole.Blocks[i-1]):
			part.Role = whole.Role
			part.Origin = whole.Origin
			lastAnswer = len(turns)
			turns = append(turns, part)
		default:
			turns[lastAnswer].Blocks = append(turns[lastAnswer].Blocks, b)
		}
	}
	turns[0].Metadata = whole.Metadata
	last := &turns[lastAnswer]
	last.Usage = whole.Usage
	last.Billing = whole.Billing
	last.Stop = whole.Stop
	last.Partial = whole.Partial
	return turns
}

func isResult(b canonical.Block) bool { return b.Kind == canonical.KindResult }

// resultBlock returns the result of a call. Either rawID or tool may be empty.
func resultBlock(rawID, tool string, content []canonical.Block, failed bool) canonical.Block {
	return canonical.Block{Kind: canonical.KindResult, RawID: rawID, Name: tool, Content: content, IsError: failed}
}

// unknownPart is for a part of a message whose type its reader does not know. It fails if the
// part holds text, a call or a result, which would be lost. Any other part is skipped, with a warning.
func (in *input) unknownPart(line int, kind string, part *jsonx.Value) error {
	if formats.HoldsContent(part) {
		return fmt.Errorf("a part of the unknown type %.40q holds content, which would be lost", kind)
	}
	in.unknown(line, kind)
	return nil
}
