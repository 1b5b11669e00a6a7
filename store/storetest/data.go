package storetest

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/histstore/histstore/store"
)

func (s suite) wantEntries(what string, got, want []store.Entry) {
	s.Helper()
	same := slices.EqualFunc(got, want, func(a, b store.Entry) bool {
		return bytes.Equal(a.Key, b.Key) && bytes.Equal(a.Value, b.Value) && a.Value != nil
	})
	if !same {
		s.Errorf("%s: got %d entries, want %d:\n%.20q\n%.20q", what, len(got), len(want), got[:min(len(got), 8)], want[:min(len(want), 8)])
	}
}

func testValues(s suite) {
	entries := []store.Entry{
		set("a\x00empty", ""),
		set("a\x00\xff\x00", "\x00\xff\xc0 any bytes"),
		set("a\x00large", strings.Repeat("0123456789", 300_000)),
		set("\x00Index", "of no conversation"),
	}
	s.write()
	s.write(entries...)
	s.want(entries...)
	s.want(del("a"), del("a\x00emptyy"), del("z\x00"))

	changes := []store.Entry{del("a\x00empty"), del("a\x00absent"), set("a\x00large", "small")}
	s.write(changes...)
	s.want(changes...)
}

func testKeySizes(s suite) {
	// Random, so that a back end cannot get by through compression.
	long := make([]byte, 4096)
	_, _ = rand.NewChaCha8([32]byte{}).Read(long)
	copy(long, "k\x00")
	sibling := string(long[:4095]) + string([]byte{long[4095] ^ 1})
	legal := []store.Entry{set("k", "shortest"), set(string(long), "longest"), set(sibling, "sibling")}
	s.write(legal...)
	s.want(legal...)

	for _, bad := range []store.Entry{set("", "v"), del(""), set(string(long)+"x", "v")} {
		if s.db.Update(s.Context(), store.All, writes(set("a\x00", "v"), bad, del("k"))) == nil {
			s.Errorf("a key of %d bytes was accepted", len(bad.Key))
		}
		s.want(del("a\x00"), legal[0])
	}
}

func testOrder(s suite) {
	s.write(set("c", "1"), del("b"), set("a", "1"), set("b", "2"), del("c"), set("a", "2"))
	s.want(set("a", "2"), set("b", "2"), del("c"))
}

func testAliasing(s suite) {
	one, two := strings.Repeat("1", 5000), strings.Repeat("2", 5000)
	s.write(set("a\x001", one), set("a\x002", two), set("a\x003", "3"))
	s.check(s.db.Update(s.Context(), "a", func(r store.Reader) ([]store.Entry, error) {
		e := s.scan(r, conversation("a"), 0)
		if len(e) != 3 {
			return nil, fmt.Errorf("scanned %d entries, want 3", len(e))
		}
		return []store.Entry{{Key: e[0].Key, Value: e[1].Value}, {Key: e[1].Key, Value: e[0].Value}, {Key: e[2].Key}}, nil
	}))
	s.want(set("a\x001", two), set("a\x002", one), del("a\x003"))
}

func testCopied(s suite) {
	buffer := []byte("keyvalue, and room to spare")
	s.write(store.Entry{Key: buffer[:3], Value: buffer[3:8]})
	if string(buffer) != "keyvalue, and room to spare" {
		s.Errorf("Update changed the caller's bytes to %q", buffer)
	}
	clear(buffer)
	s.want(set("key", "value"))
}

func numbered(id string, n int) []store.Entry {
	entries := make([]store.Entry, n)
	for i := range entries {
		entries[i] = set(fmt.Sprintf("%s\x00%06d", id, i), strings.Repeat(fmt.Sprint(i), 1+i%40))
	}
	return entries
}

func testBytesStayValid(s suite) {
	a, b := numbered("a", 1000), numbered("b", 1000)
	s.write(slices.Concat(a, b)...)
	s.view(func(r store.Reader) {
		value, err := r.Get(a[7].Key)
		s.check(err)
		scanned := s.scan(r, conversation("a"), 0)
		s.wantEntries("later scan", s.scan(r, conversation("b"), 0), b)
		s.wantIn(r, b[9])
		s.wantEntries("earlier scan", scanned, a)
		s.wantEntries("earlier get", []store.Entry{{Key: a[7].Key, Value: value}}, a[7:8])
	})
}

func testLargeUpdate(s suite) {
	sorted := numbered("a", 10_000)
	entries := slices.Clone(sorted)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
	s.write(entries...)
	s.view(func(r store.Reader) {
		keys := conversation("a")
		s.wantEntries("forward", s.scan(r, keys, 0), sorted)
		keys.Reverse = true
		keys.Limit = 7001
		slices.Reverse(sorted)
		s.wantEntries("reverse", s.scan(r, keys, 0), sorted[:7001])
	})
	for i := range entries {
		entries[i].Value = nil
	}
	s.write(entries...)
	s.view(func(r store.Reader) { s.wantEntries("deleted", s.scan(r, conversation("a"), 0), nil) })
}

func testKeysOnly(s suite) {
	entries := numbered("a", 300)
	s.write(slices.Concat(entries, numbered("b", 1))...)
	s.view(func(r store.Reader) {
		keys := conversation("a")
		keys.KeysOnly = true
		got := s.scan(r, keys, 0)
		if !slices.EqualFunc(got, entries, func(a, b store.Entry) bool { return bytes.Equal(a.Key, b.Key) }) {
			s.Errorf("got %d keys, which are not the %d that were written", len(got), len(entries))
		}
	})
}

// A model is what a store should hold.
type model map[string][]byte

func (m model) scan(keys store.Range, stop int) []store.Entry {
	var entries []store.Entry
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if key >= string(keys.From) && (keys.To == nil || key < string(keys.To)) {
			entries = append(entries, store.Entry{Key: []byte(key), Value: m[key]})
		}
	}
	if keys.Reverse {
		slices.Reverse(entries)
	}
	for _, limit := range []int{keys.Limit, stop} {
		if limit > 0 && limit < len(entries) {
			entries = entries[:limit]
		}
	}
	return entries
}

func (m model) apply(entries []store.Entry) {
	for _, e := range entries {
		if e.Value == nil {
			delete(m, string(e.Key))
		} else {
			m[string(e.Key)] = e.Value
		}
	}
}

// randomKey draws from few keys, so that writes and bounds often meet.
func randomKey(rng *rand.Rand) []byte {
	key := make([]byte, 1+rng.IntN(4))
	for i := range key {
		key[i] = "\x00a\x80\xff"[rng.IntN(4)]
	}
	if string(key) < "\x00\x01" { // the back end's own
		return randomKey(rng)
	}
	return key
}

func randomEntries(rng *rand.Rand) []store.Entry {
	entries := make([]store.Entry, rng.IntN(40))
	for i := range entries {
		entries[i].Key = randomKey(rng)
		if rng.IntN(3) > 0 {
			entries[i].Value = append([]byte{}, bytes.Repeat(randomKey(rng), rng.IntN(3)*rng.IntN(400))...)
		}
	}
	return entries
}

func randomRange(rng *rand.Rand) store.Range {
	keys := store.Range{Reverse: rng.IntN(2) == 0, Limit: rng.IntN(2) * rng.IntN(20)}
	if rng.IntN(4) > 0 {
		keys.From = randomKey(rng)
	}
	if rng.IntN(4) > 0 {
		keys.To = randomKey(rng)
	}
	return keys
}

func testModel(s suite) {
	m := model{}
	s.view(func(r store.Reader) {
		for _, e := range s.scan(r, store.Range{}, 0) {
			m[string(e.Key)] = bytes.Clone(e.Value) // the format version
		}
	})
	rng := rand.New(rand.NewPCG(1, 2))
	compare := func(r store.Reader) {
		for range 8 {
			key := randomKey(rng)
			keys := randomRange(rng)
			stop := rng.IntN(2) * rng.IntN(20)
			s.wantIn(r, store.Entry{Key: key, Value: m[string(key)]})
			s.wantEntries(fmt.Sprintf("%+v, stopping at %d", keys, stop), s.scan(r, keys, stop), m.scan(keys, stop))
		}
	}
	for round := 0; round < 60 && !s.Failed(); round++ {
		entries := randomEntries(rng)
		s.check(s.db.Update(s.Context(), store.All, func(r store.Reader) ([]store.Entry, error) {
			compare(r)
			return entries, nil
		}))
		m.apply(entries)
		s.view(compare)
	}
}
