package server

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// An itemKind is also the prefix of its items' ids.
type itemKind string

const (
	noItem        itemKind = ""
	messageItem   itemKind = "msg"
	reasoningItem itemKind = "rs"
	callItem      itemKind = "fc"
	resultItem    itemKind = "fco"
	imageItem     itemKind = "ig"   // that a model made
	opaqueItem    itemKind = "item" // any other that arrived in the Responses format, such as a hosted tool's
)

// An itemName tells an item from the others of its turn. Each kind is numbered by
// itself, because only that order is the same in a stream as in the stored turn.
type itemName struct {
	Kind   itemKind `json:"kind"`
	Number int      `json:"number"`
}

// An itemPlace says which of a turn's blocks an item has.
type itemPlace struct {
	itemName
	Blocks []int `json:"blocks"`
}

// isCarrier reports whether the item is reasoning with no block of its own, which only carries an envelope.
// Gemini needs its signed calls and its images back. Clients have no place for a signature, but they do hand back reasoning.
func (p itemPlace) isCarrier() bool { return p.Kind == reasoningItem && len(p.Blocks) == 0 }

func needsCarrier(t *canonical.Turn) bool {
	return t.Role == canonical.RoleAssistant && slices.ContainsFunc(t.Blocks, func(b canonical.Block) bool {
		return b.Kind == canonical.KindMedia || b.Kind == canonical.KindCall && b.Signature != ""
	})
}

// An item is some of the blocks of a turn.
type item struct {
	itemPlace
	id   string
	turn *canonical.Turn
}

func (it item) block(i int) *canonical.Block { return &it.turn.Blocks[it.Blocks[i]] }

func isNative(t *canonical.Turn) bool { return t.Origin.Format == string(provider.OpenAIResponses) }

func itemsOf(conversation string, t *canonical.Turn) []item {
	identity := identityOf(t)
	places := identity.Items
	if len(places) == 0 || slices.ContainsFunc(places, func(p itemPlace) bool { return !p.isIn(t) }) {
		places = cutIntoItems(t)
	}
	ref := turnRef{conversation, identity.Key}
	items := make([]item, len(places))
	for i, place := range places {
		items[i] = item{place, ref.itemID(place.itemName), t}
	}
	return items
}

// isIn checks a place that was read from metadata, which any import can bring.
func (p itemPlace) isIn(t *canonical.Turn) bool {
	for _, i := range p.Blocks {
		if i < 0 || i >= len(t.Blocks) || kindOf(t, &t.Blocks[i]) != p.Kind {
			return false
		}
	}
	return len(p.Blocks) > 0 || p.isCarrier()
}

func cutIntoItems(t *canonical.Turn) []itemPlace {
	var places []itemPlace
	counts := itemCounts{}
	for i := range t.Blocks {
		b := &t.Blocks[i]
		kind := kindOf(t, b)
		last := len(places) - 1
		followsMessage := last >= 0 && places[last].Kind == messageItem
		switch {
		case kind == noItem:
		case kind == messageItem && followsMessage && !beginsMessage(t, b):
			places[last].Blocks = append(places[last].Blocks, i)
		default:
			places = append(places, itemPlace{counts.next(kind), []int{i}})
		}
	}
	if counts[reasoningItem] == 0 && needsCarrier(t) {
		places = append(places, itemPlace{itemName: counts.next(reasoningItem)})
	}
	return places
}

func kindOf(t *canonical.Turn, b *canonical.Block) itemKind {
	isAssistants := t.Role == canonical.RoleAssistant
	switch b.Kind {
	case canonical.KindText:
		if isAssistants && b.Text == "" {
			return noItem
		}
		return messageItem
	case canonical.KindMedia:
		if isAssistants {
			return imageItem
		}
		return messageItem
	case canonical.KindReasoning:
		return reasoningItem
	case canonical.KindCall:
		return callItem
	case canonical.KindResult:
		return resultItem
	}
	switch {
	case !isNative(t):
		return noItem // only its own provider knows the block
	case b.Wire.Form != "":
		return messageItem
	default:
		return opaqueItem
	}
}

// beginsMessage reports whether a block that follows a message is none of its parts.
// A stream's events do not say where a native message ends, so each text of a native answer has its own.
func beginsMessage(t *canonical.Turn, b *canonical.Block) bool {
	return isNative(t) && (isAnswer(t) || b.Wire.Item != "")
}

// itemCounts names the items of a turn, one after another.
type itemCounts map[itemKind]int

func (counts itemCounts) next(kind itemKind) itemName {
	name := itemName{kind, counts[kind]}
	counts[kind]++
	return name
}

func findItem(items []item, name itemName) (item, bool) {
	i := slices.IndexFunc(items, func(it item) bool { return it.itemName == name })
	if i < 0 {
		return item{}, false
	}
	return items[i], true
}
