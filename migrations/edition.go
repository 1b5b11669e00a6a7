package migrations

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/stored"
)

// The rules for logs have editions. The second finds turns and links that the first passed over: what
// was written after a torn line, a bridge over a lost one, Claude Code's attached files and its compactions
// with no parent, the results of Codex's tool searches, and its tasks that begin with no word from the user.
// Among turns that are stored, those would move all later ones to a new branch, where they would be
// counted twice and their calls would get new ids.
// So the part of a log that the first edition stored is always read by the first edition.
const latestEdition = 2

// firstEditionUntil returns the time of the last turn that the first edition stored in a conversation, or zero if it stored none.
func (r *reading) firstEditionUntil(id string) (until time.Time, err error) {
	if r.history == nil || id == "" {
		return until, nil
	}
	for t, err := range r.history.Conversation(id).Turns(r.ctx, history.TurnsOptions{All: true, SkipAttachments: true}) {
		isLater := t.Metadata[stored.Edition] != ""
		switch {
		case errors.Is(err, history.ErrNotFound), errors.Is(err, history.ErrInvalid), isLater && t.Seq == 1:
			return time.Time{}, nil
		case err != nil:
			return until, err
		case t.Imported && !isLater && t.Time.After(until):
			until = t.Time
		}
	}
	return until, nil
}

// An earlierReading is what the first edition stored of a conversation.
type earlierReading struct {
	until  time.Time // zero if it stored nothing
	err    error     // why that is not known
	warned bool
}

func (in *input) earlierReadingOf(id string) *earlierReading {
	if in.earlier == nil {
		in.earlier = map[string]*earlierReading{}
	}
	if in.earlier[id] == nil {
		until, err := in.firstEditionUntil(id)
		in.earlier[id] = &earlierReading{until: until, err: err}
	}
	return in.earlier[id]
}

// mayCorrect reports whether the second edition applies to a line of conversation id, which was
// written at that time. It warns once for a conversation with a line that stays misread.
func (in *input) mayCorrect(id string, line int, when time.Time) bool {
	earlier := in.earlierReadingOf(id)
	if earlier.until.IsZero() || when.After(earlier.until) {
		return true
	}
	if !earlier.warned {
		earlier.warned = true
		in.warn(line, fmt.Errorf("conversation %.80q was stored by an earlier release, which misread this line. "+
			"It stays so, and its calls keep their ids; to have it right, delete it and migrate again", id))
	}
	return false
}

// markEdition names the edition in the first turn, which then stands for all. Where
// the first edition began the conversation, each turn that is added must name it. It fails if that is not known.
func (in *input) markEdition(id string, turns []canonical.Turn) error {
	earlier := in.earlierReadingOf(id)
	if earlier.until.IsZero() {
		turns = turns[:1]
	}
	for i := range turns {
		setMetadata(&turns[i].Metadata, stored.Edition, strconv.Itoa(latestEdition))
	}
	return earlier.err
}
