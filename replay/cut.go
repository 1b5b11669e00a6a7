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

// filler is the signature and the text that complete a cut answer while it is exported. It is base64, as a signature must be.
const filler = "aGlzdHN0b3JlIHN0YW5kLWlu"

// withFillers fills in what the last block of a cut answer lacks, or an export would repair it or leave it out.
func withFillers(blocks []canonical.Block) []canonical.Block {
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
			last.Signature = filler
		}
		blocks = append(blocks, canonical.Text(filler))
	}
	return blocks
}

// withoutFillers undoes [withFillers] in exported entries or blocks.
func withoutFillers(items []*jsonx.Value) (kept []*jsonx.Value) {
	for _, item := range items {
		if !dropFillers(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// dropFillers removes them from v, and reports whether v was there only to hold the filler's text.
func dropFillers(v *jsonx.Value) (isHolder bool) {
	for _, member := range slices.Clone(v.Members()) {
		switch {
		case member.Str() == filler && member.Name == "content":
			member.Replace(jsonx.Text(""))
		case member.Str() == filler:
			isHolder = isHolder || member.Name == "text"
			v.Delete(member.Name)
		case len(member.Items()) > 0:
			kept := withoutFillers(member.Items())
			isHolder = isHolder || len(kept) == 0
			member.Replace(jsonx.List(kept...))
		default:
			dropFillers(member)
		}
	}
	return isHolder
}
