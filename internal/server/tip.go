package server

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// A tip is where a conversation's items end.
//
// The live branch can go on past that, with the input of a request that has no answer: it is under way,
// has failed, or died with its process. Such input is no item. A retry of that request takes
// it up again, and any other write begins a branch before it.
type tip struct {
	head history.Head
	last canonical.Turn // the newest turn that counts, or zero

	unanswered int    // the seq at which such input begins, or zero
	digest     string // of that input
}

func (c *apiCall) tipOf(chat *history.Conversation) (tip, error) {
	info, err := chat.Info(c.ctx)
	if err != nil {
		return tip{}, orNotFound(err, "conversation", chat.ID())
	}
	at := tip{head: info.Head}
	// If the head was rewound or forked to some input, somebody means it to count.
	wasPutThere := at.head.Seq < info.Turns || at.head.Seq <= info.Copied
	var mark inputMark
	for t, err := range c.walk(chat, history.TurnsOptions{Reverse: true, Before: at.head.Seq + 1, SkipAttachments: true}) {
		if err != nil {
			return tip{}, err
		}
		if t.Seq == at.head.Seq && !wasPutThere {
			mark, _ = markOf[inputMark](&t, inputKey)
			at.digest = mark.Digest
		}
		if t.Seq <= at.head.Seq-mark.Turns {
			at.last = t
			break
		}
		at.unanswered = t.Seq
	}
	return at, nil
}

// appendOptions put turns after the last item, unless the conversation has changed since.
func (at tip) appendOptions() history.AppendOptions {
	return history.AppendOptions{Replace: at.unanswered, IfHead: &at.head}
}

// turns returns the options that read the turns up to the tip.
func (at tip) turns() history.TurnsOptions {
	return history.TurnsOptions{Before: at.last.Seq + 1, SkipAttachments: true}
}

// triedAt returns the seq at which that input ends, if it was the last request's and got no whole answer. Otherwise it is zero.
func (at tip) triedAt(digest string) int {
	if at.digest == digest {
		return at.head.Seq
	}
	if mark, _ := markOf[responseMark](&at.last, responseKey); at.last.Partial && mark.Input == digest {
		return at.last.Parent
	}
	return 0
}
