package stored

import "errors"

const (
	// MaxTurnSize is the size of the largest turn, in bytes.
	MaxTurnSize = 64 << 20
	// MaxNameLength is the length of the longest conversation id or turn key, in bytes.
	MaxNameLength = 512
)

// ErrTooLarge is wrapped by every error about a limit.
var ErrTooLarge = errors.New("too large")
