package memory

import (
	"bytes"
	"math/rand/v2"

	"github.com/histstore/histstore/store"
)

// A node is the root of a treap: a search tree that random priorities keep
// balanced. A write copies the path that it changes, so every root is a
// snapshot. The empty tree is nil.
type node struct {
	key, value  []byte
	priority    uint64
	left, right *node
}

// with returns the tree with key set. Its root is a fresh copy.
func (n *node) with(key, value []byte) *node {
	if n == nil {
		return &node{key: key, value: value, priority: rand.Uint64()}
	}
	c := *n
	switch bytes.Compare(key, n.key) {
	case 0:
		c.value = value
	case -1:
		c.left = n.left.with(key, value)
		if top := c.left; top.priority > c.priority {
			c.left, top.right = top.right, &c
			return top
		}
	default:
		c.right = n.right.with(key, value)
		if top := c.right; top.priority > c.priority {
			c.right, top.left = top.left, &c
			return top
		}
	}
	return &c
}

func (n *node) without(key []byte) *node {
	if n == nil {
		return nil
	}
	c := *n
	switch bytes.Compare(key, n.key) {
	case 0:
		return join(n.left, n.right)
	case -1:
		c.left = n.left.without(key)
	default:
		c.right = n.right.without(key)
	}
	return &c
}

// join merges two trees, where all keys of low precede those of high.
func join(low, high *node) *node {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority > high.priority:
		c := *low
		c.right = join(low.right, high)
		return &c
	default:
		c := *high
		c.left = join(low, high.left)
		return &c
	}
}

func (n *node) Get(key []byte) ([]byte, error) {
	for n != nil {
		switch bytes.Compare(key, n.key) {
		case 0:
			return n.value, nil
		case -1:
			n = n.left
		default:
			n = n.right
		}
	}
	return nil, nil
}

func (n *node) Scan(r store.Range, fn func(key, value []byte) bool) error {
	visited := 0
	n.walk(&r, func(key, value []byte) bool {
		visited++
		return fn(key, value) && visited != r.Limit
	})
	return nil
}

func (n *node) walk(r *store.Range, fn func(key, value []byte) bool) bool {
	switch {
	case n == nil:
		return true
	case bytes.Compare(n.key, r.From) < 0:
		return n.right.walk(r, fn)
	case r.To != nil && bytes.Compare(n.key, r.To) >= 0:
		return n.left.walk(r, fn)
	case r.Reverse:
		return n.right.walk(r, fn) && fn(n.key, n.value) && n.left.walk(r, fn)
	default:
		return n.left.walk(r, fn) && fn(n.key, n.value) && n.right.walk(r, fn)
	}
}
