// Package errkind tells apart the reasons for which stored data cannot be read.
package errkind

import (
	"errors"

	"github.com/histstore/histstore/store"
)

// IsDamage reports whether err is for bytes that no release wrote.
func IsDamage(err error) bool { return is[*store.CorruptError](err) }

// IsNewer reports whether err is for data that needs a later release.
func IsNewer(err error) bool { return is[*store.NewerError](err) }

// IsLocked reports whether err is for data whose key is missing or wrong.
func IsLocked(err error) bool { return is[*store.KeyError](err) }

// IsUnreadable reports whether err is any of the three. Work on many conversations goes on past such an error.
func IsUnreadable(err error) bool { return IsDamage(err) || IsNewer(err) || IsLocked(err) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
