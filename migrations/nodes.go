package migrations

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// A node is a message in a document that holds its conversation as a tree.
type node struct {
	link
	key     string       // of its turns; it is empty if the message has no id
	message *jsonx.Value // nil if the node only links others
	time    time.Time

	above       *node // its parent, or nil
	oldestChild *node
	depth       int
	rank        time.Time // the latest time on the way from the root to it
	began       time.Time // its time or, if it has none, when its oldest child began

	first int // the seq of its first turn, or zero if it has none
	tip   int // the seq that its children follow
}

// A nodeTree makes the turns of a session from nodes.
type nodeTree struct {
	*input
	*session
	nodes []*node
	index map[string]int   // in nodes, by id
	setup *canonical.Setup // what each branch begins with
}

func newNodeTree(in *input, s *session) *nodeTree {
	return &nodeTree{input: in, session: s, index: map[string]int{}}
}

// addNode takes a message whose parent may come later. One with no id of its own is known by its place.
func (t *nodeTree) addNode(id, parentID string, message *jsonx.Value, when time.Time) {
	n := &node{link: link{number: t.firstLine, id: id, parentID: parentID}, key: id, message: message, time: when}
	if _, taken := t.index[id]; taken || id == "" {
		n.id = "\x00" + strconv.Itoa(len(t.nodes))
	}
	t.index[n.id] = len(t.nodes)
	t.nodes = append(t.nodes, n)
}

// lastID returns the id of the node that was added last, or "".
func (t *nodeTree) lastID() string {
	if len(t.nodes) == 0 {
		return ""
	}
	return t.nodes[len(t.nodes)-1].id
}

// nodeWithID returns nil if there is none.
func (t *nodeTree) nodeWithID(id string) *node {
	if i, ok := t.index[id]; ok {
		return t.nodes[i]
	}
	return nil
}

// build adds the turns that read gives for each node, and ends the live branch at the node currentID.
// read gets a parent before its children.
func (t *nodeTree) build(currentID string, read func(*node) ([]canonical.Turn, error)) error {
	nodes := t.oldestFirst()
	findOldestChildren(nodes)
	for _, n := range nodes {
		if n.above != nil {
			n.tip = n.above.tip
		}
		if n.message.Missing() {
			continue
		}
		turns, err := read(n)
		if err != nil {
			return fmt.Errorf("message %s: %w", t.nameOf(n), err)
		}
		t.addTurns(n, turns)
	}
	t.setHead(currentID)
	return nil
}

func (t *nodeTree) nameOf(n *node) string {
	if n.key == "" {
		return strconv.Itoa(t.index[n.id] + 1)
	}
	return fmt.Sprintf("%.80q", n.key)
}

// oldestFirst links the nodes, and orders them by time, with each parent before its children.
// The order does not depend on that of the file, which can differ from one export to the next.
func (t *nodeTree) oldestFirst() []*node {
	links := make([]*link, len(t.nodes))
	for i, n := range t.nodes {
		links[i] = &n.link
	}
	for _, i := range t.resolveLinks(links, t.index) {
		n := t.nodes[i]
		n.rank = n.time
		if n.parent != noParent {
			n.follow(t.nodes[n.parent])
		}
	}
	return slices.SortedFunc(slices.Values(t.nodes), func(a, b *node) int {
		return cmp.Or(a.rank.Compare(b.rank), cmp.Compare(a.depth, b.depth), cmp.Compare(a.id, b.id))
	})
}

func (n *node) follow(parent *node) {
	n.above = parent
	n.depth = parent.depth + 1
	if parent.rank.After(n.rank) {
		n.rank = parent.rank
	}
}

// findOldestChildren takes nodes with each parent before its children.
func findOldestChildren(nodes []*node) {
	for _, n := range slices.Backward(nodes) {
		n.began = n.time
		if n.began.IsZero() && n.oldestChild != nil {
			n.began = n.oldestChild.began
		}
		if n.above != nil && !n.above.oldestChild.beganBefore(n) {
			n.above.oldestChild = n
		}
	}
}

// beganBefore counts a node with no time as the newest. n may be nil.
func (n *node) beganBefore(other *node) bool {
	if n == nil || n.began.IsZero() {
		return false
	}
	return other.began.IsZero() || n.began.Before(other.began)
}

func (t *nodeTree) addTurns(n *node, turns []canonical.Turn) {
	for _, turn := range turns {
		turn.Key = n.key
		turn.Time = cmp.Or(n.time, n.rank, t.Created) // or the store would give it the time of the migration
		if n.tip == 0 {
			turn.Setup = t.setup
		}
		n.tip = t.add(n.tip, turn)
		n.first = cmp.Or(n.first, n.tip)
	}
}

func (t *nodeTree) setHead(currentID string) {
	if current := t.nodeWithID(currentID); current != nil && current.tip > 0 {
		t.head = current.tip
		return
	}
	t.head = len(t.turns)
	if currentID != "" && t.head > 0 {
		err := fmt.Errorf("no turn leads to its current message %.80q, so the newest branch is the live one", currentID)
		t.warn(t.firstLine, inConversation(t.ID, err))
	}
}

// unlessEmpty returns the turns of a message, which are none if it has no blocks.
func (t *nodeTree) unlessEmpty(whole canonical.Turn) []canonical.Turn {
	if len(whole.Blocks) == 0 {
		t.skip("empty message")
		return nil
	}
	return splitAnswer(whole)
}
