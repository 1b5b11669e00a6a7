// Package content reduces a conversation to what it says, whichever format carried
// it: texts, media, calls and results. Ids, reasoning, the system prompt and the
// way that things are cut into messages are left out.
//
// A [Run] has a digest, by which two whole branches are compared at once. A [Piece] is
// for [Fit], which compares them from their ends, and so finds a window on a branch.
package content

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/pairing"
)

// Item is one thing that was said.
type Item struct {
	Turn int    // its seq
	What string // such as "user text"
	Text string

	probe string // text that any export keeps in this place, to look for cheaply; may be empty
	rank  int    // orders the items of a run
	text  bool   // it may be joined to a text before it
	model bool   // the assistant said it
}

// Equal reports whether two items say the same.
func (i Item) Equal(other Item) bool { return i.What == other.What && i.key() == other.key() }

func (i Item) key() string {
	if i.text && i.model {
		return withoutSpace(i.Text)
	}
	return i.Text
}

// withoutSpace is for an answer's text. Clients join its blocks and chunks with a line feed, or with nothing.
func withoutSpace(text string) string {
	var kept strings.Builder
	kept.Grow(len(text))
	for word := range strings.FieldsSeq(text) {
		kept.WriteString(word)
	}
	return kept.String()
}

func lenWithoutSpace(text string) (n int) {
	for word := range strings.FieldsSeq(text) {
		n += len(word)
	}
	return n
}

// Sum is a digest of a branch.
type Sum [sha256.Size]byte

// Run is what one side said without a break. With those before it, it stands for
// a branch; nil is the empty one. It is safe for concurrent use.
type Run struct {
	Before *Run

	shorter *Run   // the same run, less its last turn
	added   []Item // by that turn
	calls   int

	// Worked out on demand, or a run of n turns would cost n² to build.
	once  sync.Once
	items []Item
	sum   Sum
}

// Sum is the same for two branches that say the same.
func (r *Run) Sum() Sum {
	if r == nil {
		return Sum{}
	}
	r.once.Do(r.compute)
	return r.sum
}

func (r *Run) compute() {
	var turns [][]Item
	for part := r; part != nil; part = part.shorter {
		turns = append(turns, part.added)
	}
	slices.Reverse(turns)
	items := slices.Concat(turns...)
	slices.SortStableFunc(items, func(a, b Item) int { return a.rank - b.rank })
	r.items = joinTexts(items)

	before := r.Before.Sum()
	data := before[:]
	for _, item := range r.items {
		data = ident.AppendSegment(ident.AppendSegment(data, "what", item.What), "text", item.key())
	}
	r.sum = sha256.Sum256(data)
}

// Since returns the items that follow the run start, which may be nil.
func (r *Run) Since(start *Run) []Item {
	var runs [][]Item
	for ; r != nil && r != start; r = r.Before {
		r.once.Do(r.compute)
		runs = append(runs, r.items)
	}
	slices.Reverse(runs)
	return slices.Concat(runs...)
}

// UpTo returns the last run that ends no later than a turn.
func (r *Run) UpTo(seq int) *Run {
	for r != nil && r.added[0].Turn > seq {
		r = r.Before
	}
	return r
}

// MayEndLike is a cheap test that spares an export: if it is false, r is no
// export of the recorded branch, as it lacks what its last turn says.
func (r *Run) MayEndLike(recorded *Run, lastTurn int) bool {
	if recorded == nil || recorded.added[0].Turn != lastTurn {
		return true
	}
	probe := recorded.added[len(recorded.added)-1].probe
	for n := 0; r != nil && n < 3; r, n = r.Before, n+1 { // a bridge adds two runs
		r.once.Do(r.compute)
		if slices.ContainsFunc(r.items, func(i Item) bool { return strings.Contains(i.Text, probe) }) {
			return true
		}
	}
	return probe == ""
}

// OfRequest returns the content of turns that were never stored.
func OfRequest(turns []canonical.Turn) *Run { return OfTree(paired(turns))[len(turns)] }

// paired returns a copy of a request's turns that has seqs and canonical ids.
func paired(turns []canonical.Turn) []canonical.Turn {
	turns = slices.Clone(turns)
	for i := range turns {
		turns[i].Seq = i + 1
		turns[i].Parent = i
		turns[i].Key = strconv.Itoa(i)
	}
	pairing.Tree(turns, func(paired canonical.Turn, _ pairing.Counts) { turns[paired.Seq-1] = paired })
	return turns
}

// OfTree returns the content of the branch that ends at each seq. turns[i] has seq i+1.
func OfTree(turns []canonical.Turn) []*Run {
	runs := make([]*Run, len(turns)+1)
	calls := map[string]call{}
	for i := range turns {
		t := &turns[i]
		if before := runs[t.Parent]; before != nil || t.Role != canonical.RoleSystem {
			runs[t.Seq] = before.then(t, calls)
		}
	}
	return runs
}

// A call is known by its place among those made together, as its id is the format's.
type call struct {
	tool   string
	number int
	after  *Run // the run before its own
}

// Formats differ in where they put text, calls and results. Results rank by their calls, between these.
const (
	rankAnswer = 0
	rankRest   = 1 << 30
)

func (r *Run) then(t *canonical.Turn, calls map[string]call) *Run {
	model := t.Role == canonical.RoleAssistant
	next := &Run{Before: r}
	if r != nil && r.added[0].model == model {
		next = &Run{Before: r.Before, shorter: r, calls: r.calls}
	}
	for i := range t.Blocks {
		if item, ok := next.read(t, &t.Blocks[i], calls); ok {
			item.Turn = t.Seq
			item.model = model
			next.added = append(next.added, item)
		}
	}
	if len(next.added) == 0 {
		return r
	}
	return next
}

func (r *Run) read(t *canonical.Turn, b *canonical.Block, calls map[string]call) (Item, bool) {
	model := t.Role == canonical.RoleAssistant
	switch b.Kind {
	case canonical.KindText:
		item := Item{What: string(t.Role) + " text", Text: strings.TrimSpace(jsonx.ToValidText(b.Text)), rank: rankRest, text: true}
		if model {
			item.rank = rankAnswer
		} else if !t.Summary && t.Role != canonical.RoleSystem {
			item.probe = item.Text
		}
		return item, item.Text != ""
	case canonical.KindCall:
		r.calls++
		c := call{ident.PortableName.Spell(b.Name), r.calls, r.Before} // the same, whether or not an export respelled it
		calls[b.ID] = c
		return Item{What: fmt.Sprintf("call %d (%s)", c.number, c.tool), Text: jsonx.NormalArguments(b.Arguments), rank: rankRest}, true
	case canonical.KindResult:
		c, ok := calls[b.ID]
		if !ok {
			return Item{What: "result of no call", Text: output(b), rank: rankRest}, true
		}
		item := Item{What: fmt.Sprintf("result of call %d (%s)", c.number, c.tool), Text: output(b), rank: c.number}
		followsCall := r.Before != nil && r.Before.Before == c.after
		if followsCall && len(b.Content) == 1 && b.Content[0].Kind == canonical.KindText {
			item.probe = item.Text
		}
		return item, true
	case canonical.KindMedia:
		// Few formats let an answer hold media, so it would not come back.
		return Item{What: "attachment", Text: describeMedia(b), rank: rankRest}, !model
	default:
		return Item{}, false
	}
}

func joinTexts(items []Item) []Item {
	var joined []Item
	for len(items) > 0 {
		first := items[0]
		texts := []string{first.Text}
		items = items[1:]
		for first.text && len(items) > 0 && items[0].What == first.What {
			texts = append(texts, items[0].Text)
			items = items[1:]
		}
		first.Text = strings.Join(texts, "\n")
		joined = append(joined, first)
	}
	return joined
}

func describeMedia(b *canonical.Block) string {
	m := cmp.Or(b.Media, &canonical.Media{})
	if m.URL != "" {
		return m.URL
	}
	return fmt.Sprintf("data with the digest %.8x", sha256.Sum256([]byte(m.Data+b.Text)))
}

// output leaves out whether the result is an error, which OpenAI's formats cannot say.
func output(result *canonical.Block) string {
	text := unwrap(jsonx.ToValidText(result.Output()))
	for i := range result.Content {
		if b := &result.Content[i]; b.Kind == canonical.KindMedia {
			text += "\n" + describeMedia(b)
		}
	}
	return text
}

// unwrap takes a tool's output out of the object that Gemini demands around it.
func unwrap(text string) string {
	text = strings.TrimSpace(text)
	v, err := jsonx.ParseString(text)
	if err != nil {
		return text
	}
	for len(v.Members()) == 1 && slices.Contains([]string{"output", "result", "content", "response", "error"}, v.Members()[0].Name) {
		v = v.Members()[0]
	}
	if v.Kind() == jsonx.String {
		return unwrap(v.Str())
	}
	return jsonx.Normal(v.JSON())
}
