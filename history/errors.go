package history

import (
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/stored"
)

// Errors to test for with [errors.Is]. Damage is a *store.CorruptError, data that needs
// a later release is a *store.NewerError, and a missing or wrong key is a *store.KeyError.
var (
	// ErrNotFound is for a conversation or a turn that is not there, or is another owner's.
	ErrNotFound = errors.New("not found")
	// ErrKeyReused is for a turn key that is stored with other content.
	ErrKeyReused = errors.New("turn key is in use for other content")
	// ErrDiverged is for an import that differs from the conversation of its id.
	ErrDiverged = errors.New("differs from what is stored")
	// ErrInvalid is for an id, a turn or an option that makes no sense.
	ErrInvalid = errors.New("invalid input")
	// ErrTooLarge is for input past a limit: 64 MiB for a turn, 512 bytes for an id, a key or an owner.
	ErrTooLarge = stored.ErrTooLarge
	// ErrNothingToSummarize is for a history that has no answer before the turns that a summary would keep.
	ErrNothingToSummarize = errors.New("there is nothing to summarize")
	// ErrNoSummary is for an answer that must not replace the history: it has no text, calls a tool, or stopped early.
	ErrNoSummary = errors.New("the answer is no summary")
)

// ConflictError is the error of a write that expected another head.
type ConflictError struct {
	Conversation string
	Want, Got    Head
}

func (e *ConflictError) Error() string {
	if e.Want.Seq == e.Got.Seq {
		return fmt.Sprintf("conversation %q was rewound or redacted meanwhile", e.Conversation)
	}
	return fmt.Sprintf("the head of conversation %q is at turn %d, not %d", e.Conversation, e.Got.Seq, e.Want.Seq)
}

// BudgetError is the error of an export whose last exchange does not fit its budget.
type BudgetError struct {
	Budget int
	Need   int // for the system prompt, the tools and the last exchange
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("the system prompt, the tools and the last exchange need %d tokens, over the budget of %d", e.Need, e.Budget)
}
