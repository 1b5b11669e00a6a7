package wire

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// The reasons why an answer ends. Package provider documents them.
const (
	StopDone    = "done"
	StopCalls   = "calls"
	StopLength  = "length"
	StopRefused = "refused"
	StopPaused  = "paused"
	StopCut     = "cut"
	StopOther   = "other"
)

// reasonOf returns what a word for why an answer ended means. All words count in every
// format, as gateways and agents' logs pass on those of the vendor behind them.
func reasonOf(stop string) string {
	switch strings.ToLower(stop) {
	case "", "stop", "end_turn", "stop_sequence", "completed", "complete", "eos", "eos_token":
		return StopDone
	case "tool_calls", "tool_call", "function_call", "tool_use", "tooluse", "requires_action":
		return StopCalls
	case "length", "model_length", "max_tokens", "max_output_tokens", "max_messages", "model_context_window_exceeded",
		"budget_exceeded", "continuation", "requires_continuation":
		return StopLength
	case "refusal", "content_filter", "content_filtered", "guardrail_intervened", "sensitive",
		"safety", "recitation", "language", "blocklist", "prohibited_content", "spii", "model_armor", "escalation", "pup_limited_disabled",
		"image_safety", "image_prohibited_content", "image_recitation":
		return StopRefused
	case "pause_turn", "compaction", "steered":
		return StopPaused
	case "incomplete", "in_progress", "queued", "cancelled", "aborted", "abort", "failed", "error", "network_error", "insufficient_system_resource":
		return StopCut
	default:
		return StopOther
	}
}

// StoppedShort reports whether a stop reason is that of an answer that ran into a limit or a filter.
func (f *Format) StoppedShort(stop string) bool {
	reason := reasonOf(stop)
	return stop == f.Answers.Stops.Full || reason == StopLength || reason == StopRefused
}

// StopReason returns why an answer ended. f is its format, or nil if it has none.
// hasCalls says that it has calls for the app to run.
func (f *Format) StopReason(t *canonical.Turn, hasCalls bool) string {
	reason := reasonOf(t.Stop)
	switch {
	case reason == StopLength, reason == StopRefused:
		return reason
	case f != nil && t.Stop == f.Answers.Stops.Full && !brokeOff(t):
		return StopLength
	case t.Partial:
		return StopCut
	case reason != StopDone && reason != StopCalls:
		return reason
	case hasCalls:
		return StopCalls
	case reason == StopCalls: // and yet there is none
		return StopOther
	case hasRefusal(t):
		return StopRefused
	default:
		return StopDone
	}
}

// brokeOff tells a cut stream from the token limit, where a format has one word for both.
// The limit makes an answer partial only within a call, and the usage still follows.
func brokeOff(t *canonical.Turn) bool {
	return t.Partial && (t.Usage.Output == 0 || len(t.Calls()) == 0)
}

// hasRefusal reports whether a text arrived as a refusal, which ends like any other answer.
func hasRefusal(t *canonical.Turn) bool {
	for _, b := range t.Blocks {
		if b.Kind != canonical.KindText {
			continue
		}
		form, _ := jsonx.ParseTemplate(b.Wire.Form) // nil if there is none
		if b.Name == "refusal" || form.Get("type").Str() == "refusal" {
			return true
		}
	}
	return false
}
