package history_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
)

// No release will give these field numbers a meaning, nor the table '?'.
const (
	requiredField = 63
	primaryField  = 95
	derivedField  = 127
)

func entriesOf(s store.Store) map[string]string {
	entries := map[string]string{}
	must(0, s.View(background, func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) bool {
			entries[string(key)] = string(value)
			return true
		})
	}))
	return entries
}

// A future is a database whose conversation "c" a test adds to as a later release would.
type future struct {
	store.Store
	h *history.History
	c *history.Conversation
}

var futureOptions = history.ExportOptions{System: "be brief", Tools: []canonical.Tool{{Name: "f"}}, Model: "m"}

// newFuture stores a question, a call, its result, and an answer that has its request.
func newFuture(t *testing.T, version int) *future {
	s := ofVersion(version)
	h := history.New(s)
	c := h.Conversation("c")
	say(c, canonical.User("question"), calling("a"), canonical.Result("a", "output"))
	must(c.AppendResponse(background, export(t, c, provider.Kimi, futureOptions), answer("answer")))
	say(h.Conversation("other"), canonical.User("other question"))
	return &future{s, h, c}
}

// places names each map that a record can have.
var places = []string{"block", "content", "head", "header", "prompt", "request", "setup", "tool", "tool set"}

// rewrite calls visit with the unknown fields of the map at each place, and stores the result.
func (f *future) rewrite(id string, visit func(place string, fields *record.Fields)) {
	for key, value := range entriesOf(f) {
		keyID, table, _ := record.SplitKey([]byte(key))
		if keyID != id {
			continue
		}
		switch data := []byte(value); table {
		case record.Headers:
			h := must(record.DecodeHeader(data))
			visit("header", &h.Unknown)
			write(f, []byte(key), h.Encode())
		case record.Turns:
			write(f, []byte(key), rewriteTurn(record.LastInt([]byte(key)), data, visit))
		case record.Blobs:
			write(f, []byte(key), rewriteBlob(data, visit))
		}
	}
}

func rewriteTurn(seq int, data []byte, visit func(string, *record.Fields)) []byte {
	turn := must(record.DecodeTurn(seq, data))
	unknown := record.TurnFields{}
	maps.Copy(unknown, turn.Unknown)
	at := func(name string, place record.Place) {
		fields := unknown[place]
		visit(name, &fields)
		unknown[place] = fields
	}
	switch seq {
	case 3:
		at("block", record.Place{Block: 1})
		at("content", record.Place{Block: 1, Content: 1})
	case 4:
		at("head", record.Place{})
		at("request", record.Place{Request: true})
	}
	return record.EncodeTurn(&turn.Turn, &turn.Link, must(record.EncodeBody(&turn.Turn, unknown)))
}

func rewriteBlob(data []byte, visit func(string, *record.Fields)) []byte {
	b := must(record.DecodeBlob(data))
	switch {
	case b.System != "":
		visit("prompt", &b.Unknown)
	case len(b.Tools) > 0:
		visit("tool set", &b.Unknown)
		visit("tool", &b.Tools[0].Unknown)
	default:
		visit("setup", &b.Unknown)
	}
	return b.Encode()
}

// field returns one whose text lies deep in its value, and behind a JSON escape.
func field(number int, text string) record.Field {
	escaped := fmt.Sprintf(`"\u%04x%s"`, text[0], text[1:])
	return record.Field{Number: number, Value: string(must(msgpack.Marshal([]any{1.5, nil, map[int]string{1: escaped}})))}
}

func (f *future) add(place string, added record.Field) {
	f.rewrite("c", func(at string, fields *record.Fields) {
		if at == place {
			*fields = append(*fields, added)
		}
	})
}

// optionalEntries are in each kind of optional table. The global ones have their claims.
var optionalEntries = map[string]string{
	"c\x00+?1": "\x00\xa4note", "c\x00-?1": "\x00\xa5cache",
	"\x00+?1": "\x00\xa5index", "c\x00g+?1": "",
	"\x00-?1": "\x00\xa4hint", "c\x00g-?1": "",
}

// withOptional returns a future with both kinds of optional field in each place, and optionalEntries.
func withOptional(t *testing.T) *future {
	f := newFuture(t, record.Version2)
	f.rewrite("c", func(place string, fields *record.Fields) {
		*fields = record.Fields{field(primaryField, "fact of <"+place+">"), field(derivedField, "derived from <"+place+">")}
	})
	for key, value := range optionalEntries {
		write(f, []byte(key), []byte(value))
	}
	t.Cleanup(func() { equal(t, must(f.h.Verify(background)), nil) })
	return f
}

// placesWith returns the places at which a conversation has a field.
func (f *future) placesWith(id string, number int) []string {
	found := map[string]bool{}
	f.rewrite(id, func(place string, fields *record.Fields) {
		if slices.ContainsFunc(*fields, func(f record.Field) bool { return f.Number == number }) {
			found[place] = true
		}
	})
	return slices.Sorted(maps.Keys(found))
}

func placesBut(left ...string) []string {
	return slices.DeleteFunc(slices.Clone(places), func(place string) bool { return slices.Contains(left, place) })
}

// optionalKeys returns the keys of the optional tables, and the claims, in order.
func (f *future) optionalKeys() []string {
	return slices.DeleteFunc(keysOf(f), func(key string) bool {
		_, table, _ := record.SplitKey([]byte(key))
		return !strings.ContainsRune("+-g", rune(table))
	})
}

var (
	allOptionalKeys = slices.Sorted(maps.Keys(optionalEntries))
	primaryKeys     = []string{"\x00+?1", "c\x00+?1", "c\x00g+?1"}
)

func TestOptionalDataIsSkippedAndLeftAlone(t *testing.T) {
	plain := newFuture(t, record.Version2)
	f := withOptional(t)
	equal(t, f.placesWith("c", derivedField), places)
	before := entriesOf(f)

	for _, opts := range []history.ExportOptions{{}, {Last: 2}, {Repeat: 4}} {
		equal(t, export(t, f.c, provider.Kimi, opts).Body, export(t, plain.c, provider.Kimi, opts).Body)
	}
	equal(t, live(f.c), live(plain.c))
	equal(t, len(must(f.c.Dump(background)).Turns), 4)
	equal(t, len(must(f.h.List(background, history.ListOptions{})).Conversations), 2)
	equal(t, must(f.h.Mend(background)), nil)
	equal(t, must(f.h.Redact(background, history.RedactOptions{Text: "nowhere"})), history.Redaction{})
	must(f.h.Upgrade(background, history.UpgradeOptions{}))
	equal(t, entriesOf(f), before)
}

func TestRewrittenHeaderKeepsOnlyPrimaryFields(t *testing.T) {
	for name, change := range map[string]func(*history.Conversation) error{
		"append": func(c *history.Conversation) error { return errOf(c.Append(background, canonical.User("more"))) },
		"label":  func(c *history.Conversation) error { return c.Label(background, history.LabelChange{Title: new("t")}) },
		"rewind": func(c *history.Conversation) error { return c.Rewind(background, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			f := withOptional(t)
			ok(t, change(f.c))
			equal(t, f.placesWith("c", primaryField), places)
			equal(t, f.placesWith("c", derivedField), placesBut("header"))
			equal(t, f.optionalKeys(), allOptionalKeys)
		})
	}
}

func TestNewSetupInheritsPrimaryFields(t *testing.T) {
	for _, tt := range []struct {
		next history.ExportOptions
		want []string
	}{
		{history.ExportOptions{Model: "other"}, []string{"prompt", "setup", "tool", "tool set"}},
		{history.ExportOptions{System: "other"}, []string{"setup", "tool", "tool set"}},
		{history.ExportOptions{Tools: []canonical.Tool{{Name: "f"}, {Name: "g"}}}, []string{"prompt", "setup", "tool"}},
		{history.ExportOptions{Tools: []canonical.Tool{{Name: "g"}}}, []string{"prompt", "setup"}},
	} {
		f := withOptional(t)
		old := entriesOf(f)
		say(f.c, canonical.User("again"))
		must(f.c.AppendResponse(background, export(t, f.c, provider.Kimi, tt.next), answer("a")))

		var got []string
		for key, value := range entriesOf(f) {
			if _, table, _ := record.SplitKey([]byte(key)); table != record.Blobs || old[key] != "" {
				continue
			}
			rewriteBlob([]byte(value), func(place string, fields *record.Fields) {
				if len(*fields) > 0 {
					equal(t, *fields, record.Fields{field(primaryField, "fact of <"+place+">")})
					got = append(got, place)
				}
			})
		}
		slices.Sort(got)
		equal(t, got, tt.want)
	}
}

func TestForkCopiesPrimaryFieldsOfTurnsAndSetups(t *testing.T) {
	f := withOptional(t)
	must(f.c.Fork(background, history.ForkOptions{ID: "fork"}))
	equal(t, f.placesWith("fork", primaryField), placesBut("header"))
	equal(t, f.placesWith("fork", derivedField), nil)
	equal(t, f.optionalKeys(), allOptionalKeys)
}

func TestMendKeepsPrimaryData(t *testing.T) {
	f := withOptional(t)
	write(f, record.TurnKey("c", 1), nil)
	equal(t, len(must(f.h.Mend(background))), 1)
	equal(t, f.placesWith("c", primaryField), places)
	equal(t, f.placesWith("c", derivedField), nil)
	equal(t, f.optionalKeys(), primaryKeys)
}

func TestMendKeepsPrimaryEntriesThatAloneAreLeft(t *testing.T) {
	f := withOptional(t)
	write(f, record.HeaderKey("c"), nil)
	for seq := 1; seq <= 4; seq++ {
		write(f, record.TurnKey("c", seq), nil)
	}
	must(f.h.Mend(background))
	equal(t, f.optionalKeys(), primaryKeys)
}

func TestDeleteTakesOptionalData(t *testing.T) {
	f := withOptional(t)
	write(f, []byte("\x00+?another's"), []byte{})
	ok(t, f.c.Delete(background))
	equal(t, f.optionalKeys(), []string{"\x00+?another's"})
	equal(t, countKeys(f, "c\x00"), 0)
}

func TestRedactRemovesAnOptionalFieldWithAMatch(t *testing.T) {
	for _, place := range places {
		for number, text := range map[int]string{primaryField: "fact of", derivedField: "derived from"} {
			f := withOptional(t)
			opts := history.RedactOptions{Text: text + " <" + place + ">", DryRun: true}
			planned := must(f.c.Redact(background, opts))
			opts.DryRun = false
			equal(t, must(f.h.Redact(background, opts)), planned)
			equal(t, []int{planned.Conversations, planned.Matches, planned.Removed}, []int{1, 1, 1})
			equal(t, slices.Contains(f.placesWith("c", number), place), false)
			if number == primaryField {
				equal(t, f.placesWith("c", primaryField), placesBut(place))
			} else {
				equal(t, f.placesWith("c", primaryField), places)
			}
			equal(t, must(f.h.Redact(background, opts)).Matches, 0)
		}
	}
}

func TestRedactDropsWhatWasDerivedFromAMatch(t *testing.T) {
	f := withOptional(t)
	equal(t, must(f.c.Redact(background, history.RedactOptions{Text: "output"})).Removed, 0)
	equal(t, f.placesWith("c", primaryField), places)
	equal(t, f.placesWith("c", derivedField), placesBut("header", "block", "content"))
	equal(t, f.optionalKeys(), primaryKeys)
}

func TestRedactRemovesAnOptionalEntryWithAMatch(t *testing.T) {
	compressed := (&record.Blob{System: strings.Repeat("sec", 200) + "ret"}).Encode()
	expect(t, compressed, "!secsecsecsecsecret")
	for name, entries := range map[string]map[string]string{
		"in a record":         {"c\x00+?2": "\x00\x91\xb2secsecsecsecsecret"},
		"compressed":          {"c\x00+?2": string(compressed)},
		"in no record":        {"c\x00+?2": "a secsecsecsecsecret"},
		"in a key":            {"c\x00+?secsecsecsecsecret": ""},
		"derived":             {"c\x00-?2": "secsecsecsecsecret"},
		"in a global entry":   {"\x00+?2": "secsecsecsecsecret", "c\x00g+?2": ""},
		"in a global key":     {"\x00-?secsecsecsecsecret": "", "c\x00g-?secsecsecsecsecret": ""},
		"in only a claim key": {"c\x00g+?secsecsecsecsecret": ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := withOptional(t)
			for key, value := range entries {
				write(f, []byte(key), []byte(value))
			}
			done := must(f.c.Redact(background, history.RedactOptions{Text: "secsecsecsecsecret"}))
			equal(t, done, history.Redaction{Conversations: 1, Matches: 1, Removed: 1})
			equal(t, f.optionalKeys(), primaryKeys)
		})
	}
}

// requiredAdditions are the ways in which a later release can make "c" need it.
func requiredAdditions() map[string]func(*future) {
	additions := map[string]func(*future){
		"table":      func(f *future) { write(f, []byte("c\x00?"), []byte{}) },
		"last table": func(f *future) { write(f, []byte("c\x00\xff"), []byte{}) },
	}
	for _, place := range places {
		additions[place] = func(f *future) { f.add(place, field(requiredField, "new")) }
	}
	return additions
}

func wantNewer(t *testing.T, err error) {
	t.Helper()
	equal(t, failsAs[*store.NewerError](t, err).Conversation, "c")
	if _, damaged := errors.AsType[*store.CorruptError](err); damaged {
		t.Fatalf("it is called damage: %v", err)
	}
}

func TestRequiredDataIsNewerAndNeverDamage(t *testing.T) {
	for name, add := range requiredAdditions() {
		t.Run(name, func(t *testing.T) {
			f := newFuture(t, record.Version2)
			add(f)
			before := entriesOf(f)

			faults, err := f.h.Verify(background)
			equal(t, faults, nil)
			wantNewer(t, err)
			wantNewer(t, errOf(f.c.Dump(background)))
			wantNewer(t, errOf(f.c.Fork(background, history.ForkOptions{})))
			wantNewer(t, errOf(f.c.Redact(background, history.RedactOptions{Text: "question"})))
			if !strings.HasSuffix(name, "table") {
				wantNewer(t, errOf(f.c.Export(background, provider.Kimi, history.ExportOptions{})))
			}
			equal(t, entriesOf(f), before)

			// The other conversations are not held up.
			done, err := f.h.Redact(background, history.RedactOptions{Text: "question"})
			wantNewer(t, err)
			equal(t, done.Conversations, 1)
		})
	}
}

func TestMendLeavesADamagedNewerConversation(t *testing.T) {
	for name, add := range requiredAdditions() {
		t.Run(name, func(t *testing.T) {
			f := newFuture(t, record.Version2)
			add(f)
			write(f, record.TurnKey("c", 1), nil)
			if name == "setup" { // so that no turn refers to it
				write(f, record.TurnKey("c", 4), nil)
			}
			before := entriesOf(f)
			write(f, record.CatalogKey("other"), nil)

			lost, err := f.h.Mend(background)
			wantNewer(t, err)
			equal(t, lost, nil)
			equal(t, live(f.h.Conversation("other")), "other question")
			for key, value := range entriesOf(f) {
				if before[key] == value {
					delete(before, key)
				}
			}
			delete(before, string(record.HeaderKey("other"))) // which has a new epoch
			equal(t, before, nil)
		})
	}
}

func TestUnknownGlobalTable(t *testing.T) {
	f := newFuture(t, record.Version2)
	write(f, []byte("\x00X1"), []byte{})
	write(f, []byte("\x00X2"), []byte{})
	write(f, []byte("c\x00gX1"), []byte{})
	before := entriesOf(f)
	lost, err := f.h.Mend(background)
	equal(t, lost, nil)
	equal(t, err.Error(), "database was written by a newer histstore: unknown table 'X'")
	wantNewer(t, errOf(f.c.Redact(background, history.RedactOptions{Text: "question"})))
	equal(t, entriesOf(f), before)

	ok(t, f.c.Delete(background))
	equal(t, countKeys(f, "\x00X"), 1)
}

func TestNewerHeaderStopsOnlyItsConversation(t *testing.T) {
	f := newFuture(t, record.Version2)
	f.add("header", field(requiredField, "new"))
	page, err := f.h.List(background, history.ListOptions{})
	wantNewer(t, err)
	equal(t, len(page.Conversations), 1)
	wantNewer(t, errOf(f.c.Append(background, canonical.User("more"))))
	wantNewer(t, errOf(f.h.Import(background, canonical.Conversation{ID: "c", Turns: chatOf("q")}, history.ImportOptions{})))
	wantNewer(t, f.c.Delete(background))
}

func TestVersion1TakesUnknownFieldsForDamage(t *testing.T) {
	for _, number := range []int{requiredField, primaryField, derivedField} {
		for _, place := range placesBut("setup", "prompt", "tool", "tool set") {
			f := newFuture(t, record.Version1)
			f.add(place, field(number, "new"))
			_ = failsAs[*store.CorruptError](t, errOf(f.c.Export(background, provider.Kimi, history.ExportOptions{})))
			_ = failsAs[*store.CorruptError](t, errOf(f.c.Dump(background)))
			_ = failsAs[*store.CorruptError](t, must(f.h.Verify(background))[0])
			equal(t, len(must(f.h.Mend(background))), 1)
			equal(t, must(f.h.Verify(background)), nil)
		}
	}
}

func TestVersion1IgnoresUnknownFieldsOfBlobs(t *testing.T) {
	for _, number := range []int{requiredField, primaryField} {
		for _, place := range []string{"setup", "prompt", "tool", "tool set"} {
			f := newFuture(t, record.Version1)
			f.add(place, field(number, "new"))
			expect(t, export(t, f.c, provider.Kimi, history.ExportOptions{}).Body, "be brief")
			equal(t, must(f.h.Verify(background)), nil)
			must(f.c.Fork(background, history.ForkOptions{ID: "fork"}))
			equal(t, f.placesWith("fork", number), nil)
		}
	}
}

func TestVersion1LosesABlobWithAnUnknownFlagToDamage(t *testing.T) {
	f := newFuture(t, record.Version1)
	for key, value := range entriesOf(f) {
		if _, table, _ := record.SplitKey([]byte(key)); table == record.Blobs {
			write(f, []byte(key), []byte("\x08"+value[1:]))
		}
	}
	lost := must(f.h.Mend(background))
	equal(t, len(lost), 1)
	_ = failsAs[*store.CorruptError](t, lost[0])
}

func TestVersion1TreatsUnknownKeysAsItDid(t *testing.T) {
	f := newFuture(t, record.Version1)
	for _, key := range []string{"c\x00?", "c\x00+?", "c\x00g+?", "\x00+?"} {
		write(f, []byte(key), []byte{})
	}
	equal(t, must(f.h.Verify(background)), nil)
	must(f.c.Dump(background))

	write(f, []byte("\x00X?"), []byte{})
	equal(t, len(must(f.h.Verify(background))), 1)
	write(f, record.CatalogKey("c"), nil)
	must(f.h.Mend(background))
	equal(t, countKeys(f, "c\x00?")+countKeys(f, "\x00X?"), 0)
	equal(t, f.optionalKeys(), []string{"\x00+?"})
}
