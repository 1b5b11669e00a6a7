package record

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
)

// A writer is a msgpack encoder over memory, so its calls cannot fail.
type writer struct {
	buf     bytes.Buffer
	enc     *msgpack.Encoder
	escaped []byte
}

var writers = sync.Pool{New: func() any {
	w := new(writer)
	w.enc = msgpack.NewEncoder(&w.buf).SetSortMapKeys(true)
	w.enc.UseCompactInts(true)
	return w
}}

func newWriter() *writer { return writers.Get().(*writer) }

func (w *writer) release() {
	if w.buf.Reset(); w.buf.Cap() <= 1<<20 {
		writers.Put(w)
	}
}

func (w *writer) str(s string)   { _ = w.enc.EncodeString(s) }
func (w *writer) bytes(b []byte) { _ = w.enc.EncodeBytes(b) }
func (w *writer) int(n int)      { _ = w.enc.EncodeInt(int64(n)) }
func (w *writer) array(n int)    { _ = w.enc.EncodeArrayLen(n) }

func (w *writer) ints(numbers ...int) {
	w.array(len(numbers))
	for _, n := range numbers {
		w.int(n)
	}
}

func (w *writer) strs(texts ...string) {
	w.array(len(texts))
	for _, s := range texts {
		w.str(s)
	}
}

func (w *writer) metadata(m map[string]string) {
	_ = w.enc.EncodeMapLen(len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		w.str(key)
		w.str(m[key])
	}
}

// fields writes a map from field numbers to values. Zero values are left out, so
// its length is filled in at the end.
type fields struct {
	w     *writer
	at, n int
}

// open begins a map of up to 15 fields, or more if it is wide.
func (w *writer) open(wide bool) fields {
	_ = w.enc.EncodeMapLen(16 * bit(wide))
	at := w.buf.Len() - 1
	w.buf.Bytes()[at] &= 0x80
	return fields{w: w, at: at}
}

func (m *fields) close() { m.w.buf.Bytes()[m.at] |= byte(m.n) }

func (m *fields) field(number int) *writer {
	m.n++
	m.w.int(number)
	return m.w
}

func (m *fields) str(number int, s string) {
	if s != "" {
		m.field(number).str(s)
	}
}

func (m *fields) int(number, n int) {
	if n != 0 {
		m.field(number).int(n)
	}
}
