package pages

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
)

var (
	// errMislinked marks the faults in which a branch may be to blame, rather
	// than the page that it points to.
	errMislinked = errors.New("does not belong where it is linked")

	// errFreePage marks a link to a free page, which may be an outdated copy.
	errFreePage = errors.New("is both linked and free")
)

// Damage returns a [*store.CorruptError] that names no conversation.
func Damage(format string, args ...any) error {
	return &store.CorruptError{Err: fmt.Errorf(format, args...)}
}

// InConversation names a conversation in err, if that is damage which names none yet.
func InConversation(err error, conversation string) error {
	if e, ok := errors.AsType[*store.CorruptError](err); ok && e.Conversation == "" {
		return &store.CorruptError{Conversation: conversation, Err: e.Err}
	}
	return err
}

// inRange says in err whose keys are affected.
func inRange(err error, keys store.Range) error {
	e, damaged := errors.AsType[*store.CorruptError](err)
	unbounded := keys.From == nil && keys.To == nil
	if !damaged || unbounded {
		return err
	}
	first := checksum.Conversation(keys.From)
	if keys.To != nil && first == checksum.Conversation(keys.To) {
		return InConversation(err, first)
	}
	return Damage("%w, from %s to %s", e.Err, describeBound(keys.From, "the start"), describeBound(keys.To, "the end"))
}

// describeBound says where a range of keys starts or ends.
func describeBound(key []byte, ifNil string) string {
	switch {
	case key == nil:
		return ifNil
	case bytes.HasPrefix(key, []byte{0}):
		return "the indexes"
	}
	return fmt.Sprintf("conversation %q", checksum.Conversation(key))
}
