package formats

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// An audit checks that a format accounts for an input. Readers keep whatever they do not know, for
// its provider. That is right for a request, and makes nonsense of a history that only looks like one.
type audit struct {
	*wire.Format
	given bool // the format was named
	// isRequest says that the input was sent to a provider.
	isRequest bool
	// isPlain says that its messages are plainly of the format, though an app may have added to them.
	isPlain bool
	// isApps says that unknown fields are an app's, and no provider's.
	isApps bool
}

func newAudit(in Input, f *wire.Format) audit {
	history := historyOf(in.Body, []*wire.Format{f})
	marked := in.Titled || hasAppMarks(f, in.Body, history)
	hasModel := in.Body.Any(f.Layout.Model...).Kind() == jsonx.String || f.Layout.ModelInURL && in.Body.Kind() == jsonx.Object

	a := audit{Format: f, given: in.Format != nil}
	a.isRequest = hasModel && (a.given || !marked)
	a.isPlain = a.given || a.isRequest || showsFamily(f.Family, in.Body, history)
	a.isApps = !a.isRequest && (marked || in.Saved || !a.given)
	return a
}

// hasAppMarks reports whether a document has a title, times, or ids on its messages, as no request does.
func hasAppMarks(f *wire.Format, body, history *jsonx.Value) bool {
	takesIDs := f.Family.HasItems || slices.Contains(f.Family.Members, "id")
	isMarked := func(msg *jsonx.Value) bool { return hasNamed(msg, timeWords) || !takesIDs && msg.Get("id") != nil }
	return body.Get("title") != nil || hasNamed(body, timeWords) || slices.ContainsFunc(history.Items(), isMarked)
}

// showsFamily gives no weight to the marks of the first family, Chat Completions, as many apps' shapes are built on it.
func showsFamily(family *wire.Family, body, history *jsonx.Value) bool {
	if family == All[0].Family || history == nil {
		return false
	}
	e := gather(body, history)
	e.addSettings(body)
	return e.shows(family)
}

// isTrusted reports whether the caller has said that this is a request of the format, which is then not audited.
func (a audit) isTrusted() bool { return a.given && a.isRequest }

// takeFromBody removes and returns an app's own members of a document.
func (a audit) takeFromBody(body *jsonx.Value) ([]*jsonx.Value, error) {
	isSetting := a.Settings()
	unknown := membersWhere(body, func(member *jsonx.Value) bool {
		isAppsModel := slices.Contains(a.Layout.Model, member.Name) && member.Kind() == jsonx.Object
		return !isSetting(member.Name) || isAppsModel
	})
	return a.take(body, unknown), CheckBeside(unknown)
}

// take removes unknown members from v and returns them, unless they are a provider's.
func (a audit) take(v *jsonx.Value, unknown []*jsonx.Value) []*jsonx.Value {
	if !a.isApps || len(unknown) == 0 {
		return nil
	}
	taken := map[*jsonx.Value]bool{}
	for _, member := range unknown {
		taken[member] = true
	}
	v.DeleteFunc(func(member *jsonx.Value) bool { return taken[member] })
	return unknown
}

// entry is a [wire.Visit].
func (a audit) entry(entry *jsonx.Value, read func() (*canonical.Turn, []canonical.Block)) error {
	unknown := a.unknownMembers(entry)
	if err := a.checkMessage(entry, unknown); err != nil {
		return err
	}
	fields := a.take(entry, unknown)
	inBlocks, err := a.takeFromBlocks(entry)
	if err != nil {
		return err
	}
	turn, blocks := read()
	if turn == nil {
		return nil
	}
	for _, field := range slices.Concat(inBlocks, fields) {
		keep(&turn.Metadata, field)
	}
	return a.checkBlocks(blocks)
}
