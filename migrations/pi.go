package migrations

import (
	"cmp"
	"strconv"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

func isPiLine(v *jsonx.Value) bool {
	switch keyword(v.Get("type")) {
	case "session":
		return v.Get("id") != nil
	case "message":
		return v.Get("message", "role") != nil && conversationOf(v) == ""
	}
	return false
}

// piLog reads a pi session.
type piLog struct {
	*input
	session
	entries []*piEntry
	index   map[string]int // in entries, by id
}

type piEntry struct {
	link
	turn     canonical.Turn // it has no role if the entry only links others
	keepFrom string         // on a compaction, the first entry that stays
	failed   bool           // an answer that is never sent again, or a result for one

	seq int // of its own turn
	tip int // the seq that its children follow
}

func openPiLog(in *input) logReader { return &piLog{input: in} }

func (l *piLog) line(v *jsonx.Value, number int) error {
	kind := keyword(v.Get("type"))
	if kind == "session" {
		_ = l.flush()
		l.start(v.Get("id").Str(), number, v.Get("timestamp"))
		setMetadata(&l.Metadata, directoryKey, v.Get("cwd").Str())
		return nil
	}
	e := &piEntry{link: link{number: number, id: v.Get("id").Str(), parentID: v.Get("parentId").Str()}}
	if _, twice := l.index[e.id]; twice {
		l.skip("repeated line")
		return nil
	}
	if err := l.entry(e, kind, v); err != nil {
		return err
	}
	e.turn.Key = e.id
	e.turn.Time = cmp.Or(timeOf(v.Get("timestamp")), timeOf(v.Get("message", "timestamp")))
	e.turn.Origin.Format = cmp.Or(e.turn.Origin.Format, pi)
	// Version 1 has no ids: an entry follows the one before, and is known by its place.
	if n := len(l.entries); e.id == "" {
		e.id = piPlace(n + 1)
		if n > 0 {
			e.parentID = l.entries[n-1].id
		}
	}
	needsFallback := len(l.entries) > 0 && l.mayFollowLostLine(&e.link, l.index)
	if needsFallback && l.mayCorrect(l.ID, number, e.turn.Time) {
		e.fallback = &l.entries[len(l.entries)-1].link
	}
	if l.index == nil {
		l.index = map[string]int{}
	}
	l.index[e.id] = len(l.entries)
	l.entries = append(l.entries, e)
	return nil
}

// piPlace returns an id for the nth entry, which no id in a file can equal.
func piPlace(n int) string { return "\x00" + strconv.Itoa(n) }

func (l *piLog) entry(e *piEntry, kind string, v *jsonx.Value) error {
	switch kind {
	case "message":
		return l.message(e, v.Get("message"))
	case "custom_message":
		e.turn = canonical.Turn{Role: canonical.RoleUser, Blocks: l.content(e, v.Get("content"))}
	case "branch_summary":
		e.turn = canonical.User("[Summary of a branch that this conversation came back from]\n" + v.Get("summary").Str())
	case "compaction":
		e.turn = canonical.Summary(v.Get("summary").Str())
		e.keepFrom = v.Get("firstKeptEntryId").Str()
		if e.keepFrom == "" && v.Get("firstKeptEntryIndex") != nil {
			n, err := wholeNumber(v, "firstKeptEntryIndex")
			e.keepFrom = piPlace(n)
			return err
		}
	case "session_info":
		l.Title = cmp.Or(v.Get("name").Str(), l.Title)
	case "custom", "label", "model_change", "thinking_level_change":
		l.skip(kind + " line")
	default:
		l.unknown(e.number, kind)
	}
	return nil
}

func (l *piLog) flush() error {
	links := make([]*link, len(l.entries))
	for i, e := range l.entries {
		links[i] = &e.link
	}
	for _, i := range l.resolveLinks(links, l.index) {
		l.place(l.entries[i])
	}
	if n := len(l.entries); n > 0 {
		l.head = l.entries[n-1].tip
	}
	l.yieldSession(&l.session)
	*l = piLog{input: l.input}
	return nil
}

// place adds an entry's turn. A failed answer and its results become a branch
// that nothing follows.
func (l *piLog) place(e *piEntry) {
	if before := l.parentOf(e); before != nil {
		e.tip = before.tip
	}
	if e.turn.Role == "" {
		return
	}
	parent := e.tip
	if seq := l.failedBranchEnd(e); seq > 0 {
		e.failed = true
		parent = seq
	}
	if e.turn.Summary {
		e.turn.KeepFrom = l.firstKept(e)
	}
	e.seq = l.add(parent, e.turn)
	if !e.failed {
		e.tip = e.seq
	}
}

func (l *piLog) parentOf(e *piEntry) *piEntry {
	if e.parent == noParent {
		return nil
	}
	return l.entries[e.parent]
}

// failedBranchEnd is for a result whose call is in a failed answer. It returns the seq of
// that answer, or of its latest result so far. For any other entry it returns zero.
func (l *piLog) failedBranchEnd(result *piEntry) int {
	if result.turn.Role != canonical.RoleTool {
		return 0
	}
	end := 0
	for e := l.parentOf(result); e != nil; e = l.parentOf(e) {
		if e.failed && end == 0 {
			end = e.seq
		}
		if e.turn.Role == canonical.RoleTool || e.turn.Role == "" {
			continue
		}
		for _, call := range e.turn.Calls() {
			if e.failed && call.RawID == result.turn.Blocks[0].RawID {
				return end
			}
		}
		return 0
	}
	return 0
}

// firstKept returns the seq of the first turn from a compaction's first kept entry on.
func (l *piLog) firstKept(compaction *piEntry) int {
	seq := 0
	for e := l.parentOf(compaction); e != nil; e = l.parentOf(e) {
		if e.seq > 0 && !e.failed && !e.turn.Summary {
			seq = e.seq
		}
		if e.id == compaction.keepFrom {
			return seq
		}
	}
	return 0
}
