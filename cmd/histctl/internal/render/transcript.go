// Package render writes conversations for people: to a terminal, as Markdown,
// or as one self-contained web page.
//
// Stored text stays text. Nothing in a conversation can move the cursor, run a
// script or make a browser fetch anything.
package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/scrub"
	"github.com/histstore/histstore/internal/stored"
)

// Options say how much is shown, and how.
type Options struct {
	Full  bool // fold nothing
	All   bool // show abandoned turns; the page always has them
	Color bool // use ANSI colours in the terminal

	WithSubAgents bool         // show the turns of sub-agents, and not only their names
	NoSystem      bool         // show turns as [canonical.Turn.Public] leaves them
	Hider         *scrub.Hider // masks all that is shown; nil masks nothing
}

// A transcript is a conversation in reading order, which every view draws.
// All of its text is masked already. It is arranged by the stored ids, which masks may make alike.
type transcript struct {
	canonical.Conversation // without its turns
	Cost                   Cost
	CostRemarks            []string
	Sections               []section

	Anchor    string        // of a sub-agent on the page
	SubAgents []*transcript // those that stand at no call
	StartedIn *transcript   // a sub-agent's parent, if it is in the document
	StartedBy *part         // that parent's call, if it is shown

	shownCalls        map[string]*part // by their stored ids
	live, abandoned   int              // turns
	calls, unanswered int              // on the live branch
	usage             canonical.Usage
	models            []string
}

// A section is a run of turns, each of which follows the one before.
type section struct {
	Abandoned bool
	Turns     []*turn
}

// A turn is a stored turn, less the results that are shown beside their calls.
type turn struct {
	canonical.Turn // without its blocks
	Anchor         string
	Cost           Cost
	Changes        []change
	Parts          []*part

	stored    *canonical.Turn // unmasked, and so never drawn
	withheld  bool            // it is a system turn, and its content is not shown
	lastMoved *part           // the last of its results that is shown beside its call
}

// A part is a block in its place.
type part struct {
	canonical.Block
	Turn      *turn
	Result    *part         // of a call; nil if its branch has none
	SubAgents []*transcript // that a call started

	storedID string
}

func newTranscript(d Document, anchor string, o Options) *transcript {
	c := d.Conversation
	c.Turns = asTree(c.Turns)
	labels := c
	labels.Turns = nil
	t := &transcript{
		Conversation: scrub.Hide(o.Hider, labels),
		Cost:         d.Costs.Total.hidden(o.Hider),
		CostRemarks:  d.Costs.Remarks,
		Anchor:       anchor,
	}
	turns := make([]*turn, len(c.Turns))
	for i, stored := range c.Turns {
		var before *canonical.Setup
		if stored.Parent > 0 {
			before = turns[stored.Parent-1].Setup
		}
		turns[i] = newTurn(stored, before, o)
		turns[i].Cost = d.Costs.Turns[stored.Seq].hidden(o.Hider)
		turns[i].Anchor = strings.Join(nonEmpty(anchor, "turn", strconv.Itoa(stored.Seq)), "-")
		t.usage = t.usage.Add(stored.Usage)
		if model := turns[i].Origin.Model; model != "" && !slices.Contains(t.models, model) {
			t.models = append(t.models, model)
		}
	}
	var live []*turn
	for _, stored := range c.Live() {
		live = append(live, turns[stored.Seq-1])
	}
	t.live = len(live)
	t.abandoned = len(turns) - len(live)
	t.calls, t.unanswered = placeBlocks(live, o.Hider)
	t.Sections = arrange(live, abandonedBranches(turns, live))
	t.shownCalls = map[string]*part{}
	for _, s := range t.Sections {
		if s.Abandoned && !o.All {
			continue
		}
		if s.Abandoned {
			placeBlocks(s.Turns, o.Hider)
		}
		t.indexCalls(s)
	}
	return t
}

func (t *transcript) indexCalls(s section) {
	for _, turn := range s.Turns {
		for _, p := range turn.Parts {
			if p.Kind == canonical.KindCall && p.storedID != "" {
				t.shownCalls[p.storedID] = p
			}
		}
	}
}

// newTurn returns a turn with no parts yet. before is the setup of its parent.
func newTurn(t canonical.Turn, before *canonical.Setup, o Options) *turn {
	if o.NoSystem {
		t = t.Public()
	}
	shown := t
	shown.Blocks = nil
	shown.Metadata = stored.WithoutMarks(shown.Metadata)
	shown = scrub.Hide(o.Hider, shown)
	shown.Setup = cmp.Or(shown.Setup, before)
	return &turn{
		Turn:     shown,
		Changes:  changes(before, shown.Setup),
		stored:   &t,
		withheld: o.NoSystem && t.Role == canonical.RoleSystem,
	}
}

// placeBlocks gives each turn of a branch its parts, with results moved to
// their calls. A result whose call is on another branch stays in its turn.
func placeBlocks(branch []*turn, hider *scrub.Hider) (calls, unanswered int) {
	open := map[string]*part{}
	var builtins pairing.Builtins
	for _, t := range branch {
		for _, b := range builtins.Blocks(t.stored) {
			p := &part{Block: scrub.Hide(hider, b), Turn: t, storedID: b.ID}
			switch call := open[b.ID]; {
			case b.Kind == canonical.KindResult && b.ID != "" && call != nil:
				call.Result = p
				t.lastMoved = p
				delete(open, b.ID)
				unanswered--
				continue
			case b.Kind == canonical.KindCall:
				open[b.ID] = p
				calls++
				unanswered++
			case b.Kind == canonical.KindText && b.Text == "":
				continue
			}
			t.Parts = append(t.Parts, p)
		}
	}
	return calls, unanswered
}

// Skipped reports whether t needs no place of its own: it holds only results, which
// are shown beside their calls, or only a system prompt that is withheld.
func (t *turn) Skipped() bool {
	if len(t.Parts) > 0 || len(t.Metadata) > 0 {
		return false
	}
	return t.lastMoved != nil || t.withheld && len(t.Notes) == 0
}
