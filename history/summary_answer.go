package history

import (
	"errors"
	"fmt"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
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
	switch reason := provider.StopReasonOf(*answer); {
	case reason == provider.StopCalls:
		return "", errors.New("it calls a tool")
	case reason == provider.StopRefused:
		return "", errors.New("the model refused")
	case reason != provider.StopDone:
		return "", fmt.Errorf("it stopped early (%.40q)", answer.Stop)
	case text == "":
		return "", errors.New("it has no text")
	}
	return text, nil
}

// withoutThinking trims a text, and takes off the reasoning that some servers leave at its start.
func withoutThinking(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}
