package memory

import (
	"encoding/binary"
	"testing"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return New() })
}

func (n *node) height() int {
	if n == nil {
		return 0
	}
	return 1 + max(n.left.height(), n.right.height())
}

func TestAscendingKeysStayBalanced(t *testing.T) {
	var root *node
	for i := range uint32(10_000) {
		root = root.with(binary.BigEndian.AppendUint32(nil, i), nil)
	}
	if h := root.height(); h > 100 { // about 31 is usual
		t.Errorf("height = %d", h)
	}
}
