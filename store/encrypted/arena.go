package encrypted

import "sync"

// An arena is the memory that one view after another decrypts into. A nil one allocates on the heap.
type arena struct {
	chunks [][]byte
	next   int    // the first chunk that is unused
	free   []byte // of the chunk before that
}

const chunkSize = 256 << 10

var arenas = sync.Pool{New: func() any { return new(arena) }}

// take returns n bytes that are valid until release.
func (a *arena) take(n int) []byte {
	if a == nil || n == 0 || n > chunkSize/4 {
		return make([]byte, n)
	}
	if n > len(a.free) {
		if a.next == len(a.chunks) {
			a.chunks = append(a.chunks, make([]byte, chunkSize))
		}
		a.free = a.chunks[a.next]
		a.next++
	}
	taken := a.free[:n:n]
	a.free = a.free[n:]
	return taken
}

func (a *arena) release() {
	a.next = 0
	a.free = nil
	arenas.Put(a)
}
