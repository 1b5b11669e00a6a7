package history_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/encrypted"
	"github.com/histstore/histstore/store/memory"
)

// spellings has in each row what a search takes for the same character.
var spellings = [][]string{
	{"a", "A"}, {"n", "N"}, {"u", "U"}, {"0"}, {" "}, {"{"},
	{"k", "K", "\u212A"}, {"s", "S", "ſ"}, {"i", "I", "İ", "ı"},
	{"é", "É"}, {"σ", "Σ", "ς"}, {"р", "Р"}, {"о", "О", "\u1C82"}, {"ß", "ẞ"}, {"ⱥ", "Ⱥ"}, {"𐐨", "𐐀"}, {"東"}, {"😀"},
	{`"`}, {`\`}, {"/"}, {"\n"}, {"\t"}, {"\b"}, {"\x01"}, {"\uFFFD", "\xff", "\xc3"},
}

// An author makes up conversations, and words that are in them.
type author struct {
	*rand.Rand
	readings []string // of every block so far
}

func newAuthor(seed uint64) *author { return &author{Rand: rand.New(rand.NewPCG(seed, 0))} }

func drawnFrom[T any](a *author, items ...T) T { return items[a.IntN(len(items))] }

func (a *author) text() string {
	var text strings.Builder
	for range a.IntN(9) {
		text.WriteString(drawnFrom(a, drawnFrom(a, spellings...)...))
	}
	if a.IntN(10) == 0 {
		text.WriteString(strings.Repeat("-", 300)) // so that the turn is compressed
	}
	return text.String()
}

// quoted spells a text as a JSON string, with any of the escapes that JSON has.
func (a *author) quoted(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '/' && a.IntN(2) == 0:
			out.WriteString(`\/`)
		case r == '\b':
			out.WriteString(`\b`)
		case r == utf8.RuneError && a.IntN(2) == 0:
			out.WriteString(`\ud83d`)
		case r != '-' && a.IntN(5) == 0:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, drawnFrom(a, `\u%04x`, `\u%04X`), unit)
			}
		default:
			out.WriteString(string(jsonx.Escape(text[:size])))
		}
		text = text[size:]
	}
	return `"` + out.String() + `"`
}

func (a *author) json() string {
	value := a.quoted(a.text())
	if a.IntN(5) == 0 {
		value = a.quoted(value)
	}
	return fmt.Sprintf(drawnFrom(a, "%s", `{"":%s}`, " \r\n\t[%s]", "[\n1,%s\n]"), value)
}

// content cuts a text into blocks at some of its line feeds, which a result's output puts back.
func (a *author) content(text string) (blocks []canonical.Block) {
	if a.IntN(2) == 0 {
		return []canonical.Block{canonical.Text(text)}
	}
	for line := range strings.SplitSeq(text, "\n") {
		blocks = append(blocks, canonical.Text(line))
	}
	return slices.Insert(blocks, a.IntN(len(blocks)), a.image())
}

func (a *author) image() canonical.Block {
	b := canonical.Attachment("image/png", []byte("an image"))
	b.Text = a.text()
	return b
}

func (a *author) turn() (t canonical.Turn) {
	switch a.IntN(7) {
	case 0:
		t = canonical.User(a.text(), a.image())
	case 1:
		t = canonical.System("." + a.text())
	case 2:
		t = canonical.Assistant(a.text(), canonical.Block{Kind: canonical.KindReasoning, Text: a.text()})
	case 3, 4:
		t = canonical.Assistant("", canonical.Call("", "f", drawnFrom(a, a.json(), a.json(), a.text())))
	default:
		t = canonical.Result("", "")
		t.Blocks[0].Content = a.content(drawnFrom(a, a.json(), a.json(), a.text()+"\n"+a.text()))
	}
	if a.IntN(8) == 0 {
		t.Setup = &canonical.Setup{System: fmt.Sprint("prompt ", a.IntN(3))}
	}
	for _, b := range t.Blocks {
		a.readings = append(a.readings, searchedTexts(b)...)
	}
	return t
}

// write stores a question and so many more turns, some of them abandoned.
func (a *author) write(s store.Store, id string, turns int) {
	c := history.New(s).ForOwner(drawnFrom(a, "ann", "bob")).Conversation(id)
	say(c, canonical.User("a result cannot come first"))
	for turns > 0 {
		some := make([]canonical.Turn, min(turns, 1+a.IntN(200)))
		for i := range some {
			some[i] = a.turn()
		}
		last := say(c, some...)[len(some)-1]
		must(0, c.Rewind(background, 1+a.IntN(last.Seq)))
		turns -= len(some)
	}
	title := strings.ToValidUTF8(a.text(), "")
	if c.Label(background, history.LabelChange{Title: &title}) == nil {
		a.readings = append(a.readings, title)
	}
}

// word returns a part of a text, in other cases.
func (a *author) word() string {
	runes := []rune(strings.TrimRight(drawnFrom(a, a.readings...), "-"))
	if len(runes) == 0 {
		return a.word()
	}
	runes = runes[a.IntN(len(runes)):]
	var word strings.Builder
	for _, r := range runes[:min(len(runes), 1+a.IntN(6))] {
		same := []string{string(r)}
		if i := slices.IndexFunc(spellings, func(row []string) bool { return slices.Contains(row, string(r)) }); i >= 0 {
			same = spellings[i]
		}
		word.WriteString(drawnFrom(a, same...))
	}
	return word.String()
}

// compare makes up a search of each kind, and returns what the first gave.
func (a *author) compare(t *testing.T, s store.Store) outcome {
	t.Helper()
	plain := plainSearch{s, drawnFrom(a, "", "", "ann")}
	word := a.word()
	want := plain.search(word)
	sameOutcome(t, word, outcomeOf(plain.history().Search(background, word)), want)

	opts := history.SearchOptions{Words: []string{word}, PerConversation: a.IntN(2) == 0, System: a.IntN(2) == 0}
	if a.IntN(2) == 0 {
		opts.Words = append(opts.Words, drawnFrom(a, a.word(), drawnFrom(a, spellings...)[0]))
	}
	sameOutcome(t, opts, outcomeOf(plain.history().SearchWith(background, opts)), plain.searchWith(opts))
	return want
}

func sameOutcome(t *testing.T, query any, got, want outcome) {
	t.Helper()
	if got.Err != want.Err || !slices.Equal(got.Hits, want.Hits) {
		t.Logf("searching for %#v", query)
		equal(t, got, want)
	}
}

// Postgres is left to the tests of histctl. Here it would put pgx in the go.sum of every module that imports history.
var searchedStores = []struct {
	name     string
	searches int
	open     func(*testing.T) store.Store
}{
	{"memory", 400, func(*testing.T) store.Store { return memory.New() }},
	{"version 1", 100, func(*testing.T) store.Store { return ofVersion(record.Version1) }},
	{"bolt", 100, func(t *testing.T) store.Store {
		return must(bolt.Open(filepath.Join(t.TempDir(), "test.db"), bolt.Options{}))
	}},
	{"encrypted", 100, func(*testing.T) store.Store {
		keys := func(context.Context, string) ([]encrypted.Key, error) { return []encrypted.Key{{1}}, nil }
		return must(encrypted.Open(background, memory.New(), keys))
	}},
}

func TestSearchGivesTheHitsOfThePlainWay(t *testing.T) {
	for seed, backEnd := range searchedStores {
		t.Run(backEnd.name, func(t *testing.T) {
			s := backEnd.open(t)
			over(t, s)
			a := newAuthor(uint64(seed))
			for i, turns := range []int{1, 3, 2, 300, 5, 1, 20, 2, 7, 4} {
				a.write(s, fmt.Sprint("c", i), turns)
			}
			withHits := 0
			for range backEnd.searches {
				withHits += min(len(a.compare(t, s).Hits), 1)
			}
			if withHits < backEnd.searches/2 {
				t.Errorf("only %d searches had a hit", withHits)
			}
		})
	}
}

// spoil returns a value as damage or a later release might leave it. It is nil for one that is lost.
func (a *author) spoil(key string, value []byte) []byte {
	_, table, _ := record.SplitKey([]byte(key))
	switch choice := a.IntN(4); {
	case choice == 0 || len(value) == 0:
		return nil
	case choice == 1 && table == record.Turns:
		t := must(record.DecodeTurn(record.LastInt([]byte(key)), value))
		place := drawnFrom(a, record.Place{}, record.Place{Block: 1})
		unknown := record.TurnFields{place: {field(drawnFrom(a, requiredField, primaryField), "new")}}
		t.Blocks = []canonical.Block{canonical.Text(a.text())}
		return record.EncodeTurn(&t.Turn, &t.Link, must(record.EncodeBody(&t.Turn, unknown)))
	case choice == 2:
		return value[:len(value)-1]
	default:
		value[0] = drawnFrom[byte](a, 1, 8, 0x80) // compressed, a later release's, or no flag at all
		return value
	}
}

func TestSearchGivesTheErrorsOfThePlainWay(t *testing.T) {
	for _, version := range []int{record.Version1, record.Version2} {
		s := ofVersion(version)
		a := newAuthor(uint64(version))
		for i, turns := range []int{2, 600, 3, 30} {
			a.write(s, fmt.Sprint("c", i), turns)
		}
		entries := entriesOf(s)
		byTable := map[byte][]string{}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			_, table, _ := record.SplitKey([]byte(key))
			byTable[table] = append(byTable[table], key)
		}
		const rounds = 150
		failed := 0
		for range rounds {
			table := drawnFrom[byte](a, record.Turns, record.Turns, record.Turns, record.Headers, record.Blobs, record.Forks)
			key := drawnFrom(a, byTable[table]...)
			write(s, []byte(key), a.spoil(key, []byte(entries[key])))
			failed += min(len(a.compare(t, s).Err), 1)
			write(s, []byte(key), append([]byte{}, entries[key]...))
		}
		if failed < rounds/2 {
			t.Errorf("only %d searches failed", failed)
		}
	}
}
