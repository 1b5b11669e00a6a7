package provider

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/wire"
)

// StopReason says why an answer ended, alike for every provider. Later versions may add reasons.
type StopReason string

// The reasons.
const (
	StopDone    StopReason = wire.StopDone    // the model has finished, or met a stop sequence
	StopCalls   StopReason = wire.StopCalls   // it waits for the results of calls
	StopLength  StopReason = wire.StopLength  // it ran into the token limit or the context window
	StopRefused StopReason = wire.StopRefused // it refused, or a filter stopped it
	StopPaused  StopReason = wire.StopPaused  // it has more to do, and goes on when it is asked again
	StopCut     StopReason = wire.StopCut     // the answer broke off, failed, was cancelled or is still being made
	StopOther   StopReason = wire.StopOther   // anything else, such as a malformed call: see the turn's Stop
)

// StopReasonOf returns why an answer ended, or "" for a turn that is not the assistant's. It is
// derived from the turn, so every stored answer has one. A turn with no Stop, as in an imported
// request, is done or waits for its calls.
func StopReasonOf(t canonical.Turn) StopReason {
	if t.Role != canonical.RoleAssistant {
		return ""
	}
	hasCalls := len(pairing.CallsToRun(&t)) > 0
	return StopReason(formats.Find(t.Origin.Format).StopReason(&t, hasCalls))
}
