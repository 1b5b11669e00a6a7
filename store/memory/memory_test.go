package memory

import (
	"fmt"
	"testing"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return New() })
}

const conversations = 100

func turnKey(conversation, seq int) []byte {
	return fmt.Appendf(nil, "conversation-%03d\x00t%08d", conversation, seq)
}

func headerKey(conversation int) []byte {
	return fmt.Appendf(nil, "conversation-%03d\x00z", conversation)
}

// appendTurns writes as an append does: some turns, and then their conversation's header.
func appendTurns(b *testing.B, s store.Store, conversation, firstSeq, count int) {
	value := make([]byte, 200)
	var entries []store.Entry
	for i := range count {
		entries = append(entries, store.Entry{Key: turnKey(conversation, firstSeq+i), Value: value})
	}
	entries = append(entries, store.Entry{Key: headerKey(conversation), Value: value})
	err := s.Update(b.Context(), store.All, func(r store.Reader) ([]store.Entry, error) {
		_, err := r.Get(headerKey(conversation))
		return entries, err
	})
	if err != nil {
		b.Fatal(err)
	}
}

// filled returns a store whose conversations have 500 turns each.
func filled(b *testing.B) store.Store {
	s := New()
	for conversation := range conversations {
		appendTurns(b, s, conversation, 0, 500)
	}
	return s
}

func BenchmarkAppend(b *testing.B) {
	s := filled(b)
	for i := 0; b.Loop(); i++ {
		appendTurns(b, s, i%conversations, 500+3*i, 3)
	}
}

func BenchmarkImport(b *testing.B) {
	for b.Loop() {
		filled(b)
	}
}

func BenchmarkScan(b *testing.B) {
	s := filled(b)
	for i := 0; b.Loop(); i++ {
		turns := store.Range{From: turnKey(i%conversations, 0), To: headerKey(i % conversations)}
		err := s.View(b.Context(), func(r store.Reader) error {
			return r.Scan(turns, func(_, _ []byte) bool { return true })
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}
