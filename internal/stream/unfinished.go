package stream

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

var shortStops = []string{
	"length", "model_length", "max_tokens", "max_output_tokens", "MAX_TOKENS", "model_context_window_exceeded",
	"content_filter", "content_filtered", "guardrail_intervened", "refusal",
}

// StoppedShort reports whether a stop reason is that of an answer that ran into a limit or a filter.
func StoppedShort(stop string) bool { return slices.Contains(shortStops, stop) }

// Unfinished reports whether a call lacks some of its arguments, in an answer that ended early.
func Unfinished(t *canonical.Turn, call canonical.Block) bool {
	// These two close the object where they stop, so it looks whole.
	closed := t.Origin.Format == "anthropic" || t.Origin.Format == "bedrock"
	last := t.Blocks[len(t.Blocks)-1]
	return !jsonx.IsObject(call.Arguments) || closed && StoppedShort(t.Stop) && last.Kind == canonical.KindCall && last.RawID == call.RawID
}
