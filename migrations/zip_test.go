package migrations_test

import (
	"archive/zip"
	"bytes"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/migrations"
)

// zipOf packs names and contents, which alternate.
func zipOf(t *testing.T, entries ...string) string {
	t.Helper()
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for i := 0; i < len(entries); i += 2 {
		w, err := z.Create(entries[i])
		if err == nil {
			_, err = io.WriteString(w, entries[i+1])
		}
		same(t, nil, err)
	}
	same(t, nil, z.Close())
	return b.String()
}

// zipClaiming has one entry, whose header says that it has these sizes.
func zipClaiming(t *testing.T, h zip.FileHeader) string {
	t.Helper()
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	h.Name = "a.json"
	w, err := z.CreateRaw(&h)
	same(t, nil, err)
	_, _ = io.WriteString(w, chat("a"))
	same(t, nil, z.Close())
	return b.String()
}

func TestZips(t *testing.T) {
	in := func(name string) string { return filepath.Join("f", name) }
	whole := zipOf(t, "a.json", chat("a"))
	checkCases(t, []readCase{{
		name: "as a directory", text: zipOf(t, "logs/b.json", chat("b"), "logs/", "", "a.jsonl.gz", zipped(chat("a")), "__MACOSX/._a.json", "x", "notes.txt", "hello"),
		want: []string{"[u: a]", "[u: b]"}, warnings: []string{in("notes.txt") + ": skipped: it holds no history"},
	}, {
		name: "a name that leads out of it", text: zipOf(t, "../../a.json", chat("a")), want: []string{"[u: a]"},
	}, {
		name: "a bad entry", text: zipOf(t, "a.json", `{"messages":[`, "b.json", chat("b")),
		want: []string{"[u: b]"}, failures: []string{in("a.json") + ": line 1: invalid JSON"},
	}, {
		name: "nothing to read", text: zipOf(t), failures: []string{"f: none of the files in this zip is a history"},
	}, {
		name: "cut", text: whole[:len(whole)-10], failures: []string{"f: the zip is damaged or cut short"},
	}, {
		name: "in another", text: zipOf(t, "inner.zip", whole),
		failures: []string{"f: none of the files"}, warnings: []string{in("inner.zip") + ": this is a zip, which cannot be read from a pipe or from another archive"},
	}, {
		name: "too large", text: zipClaiming(t, zip.FileHeader{CompressedSize64: 1 << 30, UncompressedSize64: 17 << 30}),
		failures: []string{in("a.json") + ": too large: it inflates past the limit of 16 GiB"},
	}, {
		name: "a bomb", text: zipClaiming(t, zip.FileHeader{CompressedSize64: 1 << 20, UncompressedSize64: 1 << 30}),
		failures: []string{in("a.json") + ": too large: it inflates past the limit"},
	}, {
		name: "a header that lies", text: zipClaiming(t, zip.FileHeader{CompressedSize64: uint64(len(chat("a"))), UncompressedSize64: 5}),
		failures: []string{in("a.json") + ": zip: not a valid zip file"},
	}, {
		name: "encrypted", text: zipClaiming(t, zip.FileHeader{Flags: 1}), failures: []string{in("a.json") + ": it is encrypted"},
	}})
}

func TestZipInAPipe(t *testing.T) {
	var got error
	for _, got = range migrations.Read(io.MultiReader(strings.NewReader(zipOf(t, "a.json", chat("a")))), "f", migrations.ReadOptions{}) {
		break
	}
	if got == nil || !strings.Contains(got.Error(), "save or unpack it to a file") {
		t.Errorf("got %v", got)
	}
}

func TestWhatIsNoJSONNeverHoldsNoHistory(t *testing.T) {
	dir := t.TempDir()
	database := write(t, filepath.Join(dir, "state.db"), "SQLite format 3\x00\x10\x00")
	write(t, filepath.Join(dir, "chats.zip"), zipOf(t, "a.json", chat("a")))
	var warnings []string
	summary, err := migrations.Migrate(t.Context(), newHistory(), []string{dir}, migrations.Options{Warn: func(p *migrations.Problem) { warnings = append(warnings, p.Error()) }})
	if err != nil || summary.Conversations != 1 || len(warnings) != 1 || !strings.Contains(warnings[0], "sqlite3 -json") {
		t.Errorf("got %+v, %v, %q", summary, err, warnings)
	}
	if _, err := migrations.Migrate(t.Context(), newHistory(), []string{database}, migrations.Options{}); err == nil || !strings.Contains(err.Error(), "sqlite3 -json") {
		t.Errorf("got %v", err)
	}
}

func TestCutList(t *testing.T) {
	const broken = "f: line 2: the list is cut short or broken"
	checkCases(t, []readCase{
		{name: "of conversations", text: "[" + chat("a") + ",\n" + chat("b")[:20], want: []string{"[u: a]"}, failures: []string{broken}},
		{name: "of rows, any of which may go on", text: "[" + row("x", "a", "") + ",\n" + row("y", "b", ""), failures: []string{broken}},
	})
}

func TestGzipInAZipCountsTowardsTheLimit(t *testing.T) {
	o := read(zipOf(t, "a.json.gz", zipped(strings.Repeat(" ", 65<<20))), "")
	if len(o.failures) != 1 || !strings.Contains(o.failures[0], "too large: it inflates past") {
		t.Errorf("got %q", o.failures)
	}
}
