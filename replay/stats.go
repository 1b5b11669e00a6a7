package replay

import (
	"context"
	"errors"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// Totals are what [Stats] counts.
type Totals struct {
	Conversations int `json:"conversations"`
	// Turns are those of the live branches; Abandoned are the others.
	Turns     int                    `json:"turns"`
	Abandoned int                    `json:"abandoned"`
	Roles     map[canonical.Role]int `json:"roles"`
	// Usage and Models include abandoned answers, as they were paid for.
	Usage  canonical.Usage `json:"usage"`
	Models []ModelTotals   `json:"models"` // most tokens first
	Tools  []ToolTotals    `json:"tools"`  // of the live branches, most calls first
}

// ModelTotals count the answers of one model.
type ModelTotals struct {
	Model   string          `json:"model"` // empty where it is not known
	Answers int             `json:"answers"`
	Usage   canonical.Usage `json:"usage"`
}

// ToolTotals count the calls of one tool.
type ToolTotals struct {
	Tool   string `json:"tool"`
	Calls  int    `json:"calls"`
	Errors int    `json:"errors"`
}

// Stats counts the named conversations, or all. It stores its state if the database can be written, and works without.
func Stats(ctx context.Context, h *history.History, ids ...string) (Totals, error) {
	return Totals{}, errors.ErrUnsupported
}

// Drift says whether a processor's code has changed while its version has not.
type Drift string

// What is known of drift.
const (
	DriftUnknown Drift = "unknown" // a fingerprint is missing
	DriftNone    Drift = "none"
	Drifted      Drift = "drifted"
)

// StoredProcessor describes the stored state of a processor, in all conversations where it is alike.
type StoredProcessor struct {
	Name          string `json:"name"`
	Version       string `json:"version"`
	Definition    string `json:"definition"`  // the hash of its configuration
	Fingerprint   string `json:"fingerprint"` // empty if it has no source
	Drift         Drift  `json:"drift"`       // as of its last run
	Conversations int    `json:"conversations"`
}

// Processors lists the processors that have state in the named conversations, or in any, by name.
func Processors(ctx context.Context, h *history.History, ids ...string) ([]StoredProcessor, error) {
	return nil, errors.ErrUnsupported
}
