package responses

import (
	"cmp"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// Servers other than OpenAI's leave out output_index or use one twice, give all items one
// id or each event a new one, and skip or repeat events. So no one member of an event says
// which item it is about. Where that stays in doubt it begins a new item: a repeat can be
// left out at the end, but two calls that were mixed up cannot be parted.

// An itemRef is what events say of an item. A member that they do not give is empty.
type itemRef struct{ index, id, callID, kind, name string }

// refOf returns what an event says of the item that it holds, or else of an item of that kind.
func refOf(event *jsonx.Value, kind string) itemRef {
	item := event.Get("item")
	return itemRef{
		index:  event.Get("output_index").Str(),
		id:     cmp.Or(item.Get("id").Str(), event.Get("item_id").Str()),
		callID: cmp.Or(item.Get("call_id").Str(), event.Get("call_id").Str()),
		kind:   cmp.Or(item.Get("type").Str(), kind),
		name:   cmp.Or(item.Get("name").Str(), event.Get("name").Str()),
	}
}

func agree(a, b string) bool { return a == b || a == "" || b == "" }
func same(a, b string) bool  { return a == b && a != "" }

// A streamedItem is an item of the output, as far as it has come.
type streamedItem struct {
	*stream.Node
	itemRef
	final *jsonx.Value // as its done event gave it

	announced bool // its added event has come
	begun     bool // so has some of its text
	whole     bool // so have all of its arguments
	emitted   bool // its text has been passed on
	echo      bool // it is an item that was done already, sent again

	live liveItem
}

func (item *streamedItem) closed() bool { return item.final != nil }

// fits reports whether an item, which may be nil, can be what ref is about.
func (item *streamedItem) fits(ref itemRef) bool {
	return item != nil && agree(item.kind, ref.kind) && agree(item.callID, ref.callID) && agree(item.name, ref.name)
}

// streamedItems are the items of a stream, with the latest that has each index and id.
type streamedItems struct {
	all                     []*streamedItem
	byIndex, byID, byCallID map[string]*streamedItem
}

func newStreamedItems() streamedItems {
	return streamedItems{byIndex: map[string]*streamedItem{}, byID: map[string]*streamedItem{}, byCallID: map[string]*streamedItem{}}
}

// find returns the item that ref is most likely about, or nil.
func (s *streamedItems) find(ref itemRef) *streamedItem {
	inPlace := s.byIndex[ref.index]
	if ref.index == "" && len(s.all) > 0 {
		inPlace = s.all[len(s.all)-1]
	}
	if inPlace.fits(ref) && same(inPlace.id, ref.id) {
		return inPlace
	}
	for _, named := range []*streamedItem{s.byID[ref.id], s.byCallID[ref.callID]} {
		if named.fits(ref) {
			return named
		}
	}
	if !inPlace.fits(ref) {
		return nil
	}
	mayBeRenamed := inPlace.announced && !inPlace.closed()
	if agree(inPlace.id, ref.id) || mayBeRenamed {
		return inPlace
	}
	return nil
}

func (s *streamedItems) start(ref itemRef) *streamedItem {
	item := &streamedItem{Node: stream.Object()}
	s.all = append(s.all, item)
	s.learn(item, ref)
	return item
}

// learn notes what ref says of an item.
func (s *streamedItems) learn(item *streamedItem, ref itemRef) {
	item.kind = cmp.Or(item.kind, ref.kind)
	item.name = cmp.Or(item.name, ref.name)
	if item.index == "" && ref.index != "" {
		item.index = ref.index
		s.byIndex[ref.index] = item
	}
	if item.id == "" && ref.id != "" {
		item.id = ref.id
		s.byID[ref.id] = item
	}
	if item.callID == "" && ref.callID != "" {
		item.callID = ref.callID
		s.byCallID[ref.callID] = item
	}
}

// added returns the item that an added event announces, and whether it is new.
func (s *streamedItems) added(ref itemRef) (item *streamedItem, isNew bool) {
	known := s.find(ref)
	if known == nil || !agree(known.id, ref.id) {
		return s.start(ref), true
	}
	inPlace := agree(known.index, ref.index)
	named := same(known.id, ref.id) && inPlace || same(known.callID, ref.callID)
	again := inPlace && (named || !known.begun)
	if again && !known.closed() {
		s.learn(known, ref)
		return known, false
	}
	item = s.start(ref)
	item.echo = named && known.closed()
	return item, true
}

// continued returns the item that gets a piece of its content, or nil if that is done already.
func (s *streamedItems) continued(ref itemRef) *streamedItem {
	known := s.find(ref)
	switch {
	case known == nil || known.closed() && ref.id == "":
		return s.start(ref)
	case known.closed():
		return nil
	}
	s.learn(known, ref)
	return known
}

// done returns the item that a done event gives in its final form.
func (s *streamedItems) done(ref itemRef, final *jsonx.Value) *streamedItem {
	known := s.find(ref)
	if known == nil || known.closed() && !known.isDoneAgain(ref, final) {
		return s.start(ref)
	}
	s.learn(known, ref)
	return known
}

func (item *streamedItem) isDoneAgain(ref itemRef, final *jsonx.Value) bool {
	if ref.callID == "" && same(item.id, ref.id) && same(item.index, ref.index) {
		return true
	}
	isNamed := ref.id != "" || ref.index != ""
	return isNamed && item.final.JSON() == final.JSON()
}

// describe gives an item whose added event never came what its other events said of it.
func (item *streamedItem) describe() {
	set := func(name, value string) {
		if value != "" {
			item.At(name).Set(jsonx.Text(value))
		}
	}
	set("type", item.kind)
	set("id", item.id)
	set("call_id", item.callID)
	set("name", item.name)
	if item.kind == "message" {
		set("role", "assistant")
	}
}
