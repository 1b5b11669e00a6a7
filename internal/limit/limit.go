// Package limit holds the size limits that several packages enforce.
package limit

import "errors"

const (
	// Turn is the size of the largest turn, in bytes.
	Turn = 64 << 20
	// Name is the length of the longest conversation id or turn key, in bytes.
	Name = 512
)

// ErrTooLarge is wrapped by every error about a limit.
var ErrTooLarge = errors.New("too large")
