package replay

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/provider"
)

// wasCut reports whether an answer's stream broke off. One that ran into a limit in mid-call is Partial too, but ended properly.
func wasCut(t *canonical.Turn) bool {
	return t.Partial && provider.StopReasonOf(*t) == provider.StopCut
}

// standIn is base64, as a signature must be.
const standIn = "aGlzdHN0b3JlIHN0YW5kLWlu"

// withStandIns fills in what the last block of a cut answer lacks, or an export would repair it or leave it out.
func withStandIns(blocks []canonical.Block) []canonical.Block {
	if len(blocks) == 0 {
		return blocks
	}
	blocks = slices.Clone(blocks)
	switch last := &blocks[len(blocks)-1]; {
	case last.Kind == canonical.KindCall && strings.TrimSpace(last.Arguments) == "":
		last.Arguments = stream.NoArgumentsYet
	case last.Kind == canonical.KindOpaque && strings.HasSuffix(last.Name, "_tool_use"):
		blocks = blocks[:len(blocks)-1] // without its result, it would be sent as text
	case last.Kind == canonical.KindReasoning:
		if last.Signature == "" {
			last.Signature = standIn
		}
		blocks = append(blocks, canonical.Text(standIn))
	}
	return blocks
}

// withoutStandIns takes the signature and the text that were filled in out of some entries or blocks.
func withoutStandIns(items []*jsonx.Value) (kept []*jsonx.Value) {
	for _, item := range items {
		if !dropStandIns(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// dropStandIns reports whether v was there only to hold the text.
func dropStandIns(v *jsonx.Value) (isHolder bool) {
	for _, member := range slices.Clone(v.Members()) {
		switch {
		case member.Str() == standIn && member.Name == "content":
			member.Replace(jsonx.Text(""))
		case member.Str() == standIn:
			isHolder = isHolder || member.Name == "text"
			v.Delete(member.Name)
		case len(member.Items()) > 0:
			kept := withoutStandIns(member.Items())
			isHolder = isHolder || len(kept) == 0
			member.Replace(jsonx.List(kept...))
		default:
			dropStandIns(member)
		}
	}
	return isHolder
}
