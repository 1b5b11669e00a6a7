package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/wire"
)

// turnFor returns the turn to store for an answer, given with the error of reading it. req may be nil.
// That is the answer itself, unless req asked for a summary. An answer that is no summary then gives
// no turn, as a caller may append whatever comes back.
func (req *Request) turnFor(answer canonical.Turn, err error) (canonical.Turn, error) {
	if req == nil || !asksForSummary(&req.how) {
		return answer, err
	}
	if err != nil {
		return canonical.Turn{}, err
	}
	text, err := summaryText(&answer)
	if err != nil {
		return canonical.Turn{}, fmt.Errorf("%w: %w", ErrNoSummary, err)
	}
	summary := canonical.Summary(text)
	summary.KeepFrom = req.keepFrom
	summary.Origin = answer.Origin
	summary.Usage = answer.Usage
	summary.Stop = answer.Stop
	return summary, nil
}

func summaryText(answer *canonical.Turn) (string, error) {
	text := withoutThinking(answer.Text())
	switch {
	case len(pairing.CallsToRun(answer)) > 0:
		return "", errors.New("it calls a tool")
	case answer.Partial || !isFinished(answer.Stop):
		return "", fmt.Errorf("it stopped early (%.40q)", answer.Stop)
	case slices.ContainsFunc(answer.Blocks, isRefusal):
		return "", errors.New("the model refused")
	case text == "":
		return "", errors.New("it has no text")
	}
	return text, nil
}

// isFinished reports whether a stop reason is that of a whole answer. Gateways pass on the words of any vendor.
func isFinished(stop string) bool {
	isDone := func(f *wire.Format) bool { return strings.EqualFold(stop, f.Answers.Stops.Done) }
	return stop == "" || strings.HasPrefix(stop, "eos") || slices.ContainsFunc(formats.All, isDone)
}

// isRefusal knows a refusal by its name in Chat Completions, and by its form elsewhere.
func isRefusal(b canonical.Block) bool {
	return b.Kind == canonical.KindText && (b.Name == "refusal" || parseTemplate(b.Wire.Form).Get("refusal") != nil)
}

// withoutThinking trims a text, and takes off the reasoning that some servers leave at its start.
func withoutThinking(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}
