package content

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
)

// A group is some neighbouring pieces of one side, newest first.
type group []*Piece

func (g group) first() *Piece { return g[len(g)-1] }

// of returns the pieces of a kind, oldest first.
func (g group) of(kind canonical.Kind) (pieces []*Piece) {
	for _, p := range slices.Backward(g) {
		if p.kind == kind {
			pieces = append(pieces, p)
		}
	}
	return pieces
}

// A pair is a group of a request and one of a recording, which say the same.
type pair struct{ asked, recorded group }

// overlap returns the pairs with which two branches end, newest first. The recording's summaries are passed over.
func overlap(asked, recorded *Piece) (pairs []pair) {
	for asked != nil && recorded != nil {
		if recorded.Turn.Summary {
			recorded = recorded.Before
			continue
		}
		switch p, found := lastPair(asked, recorded); {
		case found:
			pairs = append(pairs, p)
			asked = p.asked.first().Before
			recorded = p.recorded.first().Before
		case asked.mayLack(recorded):
			asked = asked.Before
		case recorded.mayLack(asked):
			recorded = recorded.Before
		case len(pairs) > 0 && recorded.mayBeRedactionOf(asked): // what follows it is the evidence
			pairs = append(pairs, pair{group{asked}, group{recorded}})
			asked = asked.Before
			recorded = recorded.Before
		default:
			return pairs
		}
	}
	return pairs
}

// lastPair returns the smallest pair with which two branches end.
func lastPair(asked, recorded *Piece) (pair, bool) {
	if asked.isModels() != recorded.isModels() || recorded.is("") {
		return pair{}, false
	}
	if recorded.isRedactionOf(asked) {
		return pair{group{asked}, group{recorded}}, true
	}
	if p, found := growPair(asked, recorded); found {
		return p, true
	}
	if !recorded.isModels() || asked.sameFormat(recorded) || !hasOpaque(recorded.Turn) {
		return pair{}, false
	}
	// Another format is sent the work of a provider's own tools as more text.
	p := pair{restOfTurn(asked), restOfTurn(recorded)}
	hasTexts := containsInOrder(strings.Join(p.asked.texts(canonical.KindText), ""), p.recorded.texts(canonical.KindText))
	return p, hasTexts && p.sameCalls()
}

func restOfTurn(last *Piece) (g group) {
	for p := last; p != nil && p.Turn == last.Turn; p = p.Before {
		g = append(g, p)
	}
	return g
}

// growPair adds pieces to the group that holds less, until both say the same or the other side speaks.
func growPair(asked, recorded *Piece) (pair, bool) {
	if asked.is(canonical.KindText) && recorded.is(canonical.KindText) {
		if !strings.HasSuffix(asked.text, recorded.text) && !strings.HasSuffix(recorded.text, asked.text) {
			return pair{}, false
		}
	}
	p := pair{group{asked}, group{recorded}}
	for lead := asked.size - recorded.size; lead != 0 || !p.same(); {
		g, sign := &p.asked, 1
		if lead > 0 {
			g, sign = &p.recorded, -1
		}
		next := g.first().Before
		if !asked.isModels() && next.isModels() && next.isBridge() {
			next = next.Before
		}
		if next == nil || next.is("") || next.Turn.Summary || next.isModels() != asked.isModels() {
			return pair{}, false
		}
		*g = append(*g, next)
		lead += sign * next.size
	}
	return p, true
}

func (g group) texts(kind canonical.Kind) (texts []string) {
	for _, p := range g.of(kind) {
		texts = append(texts, p.text)
	}
	return texts
}

func (p pair) same() bool {
	return p.sameResults() && p.sameCalls() && p.sameContent()
}

func (p pair) sameContent() bool {
	return p.sameText() && p.sameMedia() && p.sameOpaque()
}

func (p pair) sameOpaque() bool {
	return slices.Equal(p.asked.texts(canonical.KindOpaque), p.recorded.texts(canonical.KindOpaque))
}

func (p pair) sameCalls() bool {
	return slices.EqualFunc(p.asked.of(canonical.KindCall), p.recorded.of(canonical.KindCall), func(a, b *Piece) bool {
		return a.call == b.call && a.text == b.text
	})
}

func (p pair) sameResults() bool {
	asked, recorded := p.asked.of(canonical.KindResult), p.recorded.of(canonical.KindResult)
	byCall := func(a, b *Piece) int { return cmp.Compare(a.call, b.call) }
	if !slices.ContainsFunc(asked, func(a *Piece) bool { return a.orphan }) {
		slices.SortStableFunc(asked, byCall)
		slices.SortStableFunc(recorded, byCall)
	}
	return slices.EqualFunc(asked, recorded, func(a, b *Piece) bool {
		sameCall := a.call == b.call || a.orphan || b.orphan && b.Block.Kind == canonical.KindResult
		sameFlag := a.Block.IsError == b.Block.IsError || !a.sameFormat(b) || a.Block.Kind != b.Block.Kind
		return sameCall && sameFlag && (a.text == b.text || isCutOf(a.text, b.text))
	})
}

// followsResults reports whether the groups have attachments that may be those of results, and so in any order.
func (p pair) followsResults() bool {
	isAttachment := func(a *Piece) bool { return a.is(canonical.KindMedia) || a.Block.Kind == canonical.KindMedia }
	return len(p.asked.of(canonical.KindResult)) > 0 && slices.ContainsFunc(p.asked, isAttachment)
}

func (p pair) sameText() bool {
	separator := "\n"
	if p.asked[0].isModels() {
		separator = ""
	}
	asked := strings.Join(p.asked.texts(canonical.KindText), separator)
	recorded := strings.Join(p.recorded.texts(canonical.KindText), separator)
	if p.followsResults() { // each attachment may have a caption
		return slices.Equal(slices.Sorted(strings.SplitSeq(asked, "\n")), slices.Sorted(strings.SplitSeq(recorded, "\n")))
	}
	return asked == recorded || !p.asked[0].isModels() && p.asked.joined() == p.recorded.joined()
}

// joined returns the texts as a format has them that takes one for each message.
func (g group) joined() string {
	var texts []string
	for _, p := range g.of(canonical.KindText) {
		texts = append(texts, p.padded)
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

func (p pair) sameMedia() bool {
	asked, recorded := p.asked.of(canonical.KindMedia), p.recorded.of(canonical.KindMedia)
	if !p.followsResults() {
		return slices.EqualFunc(asked, recorded, (*Piece).standsFor)
	}
	for _, same := range []func(a, b *Piece) bool{func(a, b *Piece) bool { return a.text == b.text }, (*Piece).standsFor} {
		asked = slices.DeleteFunc(asked, func(a *Piece) bool {
			i := slices.IndexFunc(recorded, func(b *Piece) bool { return same(a, b) })
			if i >= 0 {
				recorded = slices.Delete(recorded, i, i+1)
			}
			return i >= 0
		})
	}
	return len(asked)+len(recorded) == 0 && ownersAgree(p.asked, p.recorded) && ownersAgree(p.recorded, p.asked)
}

// ownersAgree reports whether the attachments of g can belong to the results that hold them in other.
// Where a format has no place for them in a result, they follow in the order of the results.
func ownersAgree(g, other group) bool {
	owners := map[string]string{}
	for _, p := range other.of(canonical.KindMedia) {
		if _, twice := owners[p.text]; twice || p.text == "" {
			owners[p.text] = ""
		} else {
			owners[p.text] = p.call
		}
	}
	results := g.of(canonical.KindResult)
	for _, p := range g.of(canonical.KindMedia) {
		switch owner := owners[p.text]; {
		case owner == "" || owner == p.call:
		case p.call != "":
			return false
		default:
			i := slices.IndexFunc(results, func(result *Piece) bool { return result.call == owner })
			if i < 0 {
				return false
			}
			results = results[i:]
		}
	}
	return true
}
