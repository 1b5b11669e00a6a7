package migrations

import (
	"slices"

	"github.com/histstore/histstore/canonical"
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
