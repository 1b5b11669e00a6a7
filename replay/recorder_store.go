package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/replay/internal/content"
)

// store imports the request's new turns and the answer as one, so that no other call can come between them.
func (x *exchange) store() error {
	ctx, cancel := context.WithTimeout(x.ctx, storeTimeout)
	defer cancel()
	if x.id == "" {
		return x.storeByContextID(ctx)
	}
	asked := content.ReadRequest(x.request)
	l := &locator{chat: x.h.Conversation(x.id)}
	at, err := l.locate(ctx, asked, len(x.request))
	if err != nil {
		l = &locator{} // the conversation is new, or the import will say what is wrong with it
	}
	if at.after > 0 {
		return x.storeAt(ctx, l, asked, at)
	}
	turns := underStoredPrompt(l.prompt, slices.Concat(x.request, x.answer))
	_, err = x.h.Import(ctx, canonical.Conversation{ID: x.id, Turns: turns}, history.ImportOptions{Branch: true})
	return err
}

// storeByContextID begins no branch, as chats that start alike must stay apart.
func (x *exchange) storeByContextID(ctx context.Context) error {
	l := &locator{chat: x.h.Conversation(canonical.ContextID(x.request))}
	if info, err := l.chat.Info(ctx); err == nil && info.Owner == "" {
		asked := content.ReadRequest(x.request)
		at, err := l.locate(ctx, asked, len(x.request))
		importCannot := at.From > 0 || at.Translated()
		if err == nil && at.after == l.head && importCannot {
			if err := x.storeAt(ctx, l, asked, at); !errors.Is(err, history.ErrDiverged) {
				return err
			}
		}
	}
	_, err := x.h.Import(ctx, canonical.Conversation{Turns: slices.Concat(x.request, x.answer)}, history.ImportOptions{})
	return err
}

// storeAt stores what the request has after its place, and the answer with the window that it was given.
func (x *exchange) storeAt(ctx context.Context, l *locator, asked *content.Piece, at place) error {
	turns := slices.Concat(x.request[at.known:], x.answer)
	pointAtStoredCalls(turns, asked, at)
	if at.Preface != nil {
		turns = withSummary(turns, &at)
	}
	if len(turns) == 0 {
		return nil
	}
	if len(x.answer) > 0 {
		x.answer[0].Request.From = at.From
		x.answer[0].Request.Pinned = at.Pinned
	}
	setup := setupUnder(l.leading(at.after), x.request)
	for i := range turns {
		turns[i].Setup = setup
	}
	_, err := x.h.Import(ctx, canonical.Conversation{ID: l.chat.ID(), Turns: turns}, history.ImportOptions{Branch: x.id != "", After: at.after})
	return err
}

// pointAtStoredCalls gives a new result the canonical id of its call, if the app has respelled the raw one.
func pointAtStoredCalls(turns []canonical.Turn, asked *content.Piece, at place) {
	calls := at.Calls()
	for _, end := range asked.TurnEnds() {
		i := end.Turn.Seq - at.known - 1
		if i < 0 {
			return
		}
		turns[i].Blocks = slices.Clone(turns[i].Blocks)
		for j, b := range end.Turn.Blocks {
			call := calls[b.ID]
			if b.Kind == canonical.KindResult && call != nil && b.RawID != "" && b.RawID != call.RawID {
				turns[i].Blocks[j].RawID = call.ID
			}
		}
	}
}

// withSummary puts the text that a request begins with before its new turns, as a summary that keeps the window.
func withSummary(turns []canonical.Turn, at *place) []canonical.Turn {
	first := at.Preface.Turn
	if first.Seq > at.known { // so it is among the new turns
		i := slices.IndexFunc(first.Blocks, func(b canonical.Block) bool { return b.Text == at.Preface.Block.Text })
		turns[0].Blocks = slices.Delete(turns[0].Blocks, i, i+1)
		if len(turns[0].Blocks) == 0 {
			turns = turns[1:]
		}
	}
	text, _ := at.Preface.Text()
	summary := canonical.Summary(text)
	summary.Imported = true
	summary.KeepFrom = cmp.Or(at.Pinned, at.From)
	if at.Pinned == 0 {
		at.From = 0
	}
	return slices.Insert(turns, 0, summary)
}
