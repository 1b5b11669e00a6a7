package migrations_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

const samples = "../testdata/legacy"

// outcome is all that Read gives for a file.
type outcome struct {
	conversations      []canonical.Conversation
	failures, warnings []string
}

func read(text, from string) outcome {
	var o outcome
	opts := migrations.ReadOptions{From: from, Warn: func(p *migrations.Problem) { o.warnings = append(o.warnings, p.Error()) }}
	for c, err := range migrations.Read(strings.NewReader(text), "f", opts) {
		if err != nil {
			o.failures = append(o.failures, err.Error())
		} else {
			o.conversations = append(o.conversations, c)
		}
	}
	return o
}

// sent returns the turns that an export takes.
func sent(c canonical.Conversation) []canonical.Turn {
	live := c.Live()
	for i, t := range slices.Backward(live) {
		if t.Summary {
			kept := slices.DeleteFunc(slices.Clone(live[:i]), func(k canonical.Turn) bool { return t.KeepFrom == 0 || k.Seq < t.KeepFrom || k.Summary })
			return slices.Concat([]canonical.Turn{t}, kept, live[i+1:])
		}
	}
	return live
}

// sketch writes a conversation on one line: its id, the turns that are sent, and
// how many more are stored.
func sketch(c canonical.Conversation) string {
	var turns []string
	for _, t := range sent(c) {
		words := []string{string(t.Role[0]) + ":"}
		if t.Summary {
			words[0] = "summary:"
		}
		for _, b := range t.Blocks {
			words = append(words, sketchBlock(b))
		}
		turns = append(turns, strings.Join(words, " "))
	}
	if more := len(c.Turns) - len(turns); more > 0 {
		turns = append(turns, fmt.Sprintf("+%d", more))
	}
	return strings.TrimSpace(c.ID + " [" + strings.Join(turns, " | ") + "]")
}

func sketchBlock(b canonical.Block) string {
	switch b.Kind {
	case canonical.KindCall:
		return fmt.Sprintf("%s#%s(%s)", b.Name, b.RawID, b.Arguments)
	case canonical.KindResult:
		if b.IsError {
			return "#" + b.RawID + "!" + b.Output()
		}
		return "#" + b.RawID + "=" + b.Output()
	case canonical.KindReasoning:
		return "~" + b.Text
	case canonical.KindMedia:
		return "<" + b.Media.Type + ">"
	case canonical.KindOpaque:
		return "<" + b.Name + ">"
	default:
		return b.Text
	}
}

// readCase is a file, and what reading it gives. Problems are matched by their start.
type readCase struct {
	name, text, from   string
	want               []string
	failures, warnings []string
}

func checkCases(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			o := read(c.text, c.from)
			var got []string
			for _, conversation := range o.conversations {
				got = append(got, sketch(conversation))
			}
			same(t, c.want, got)
			for _, p := range [][2][]string{{o.failures, c.failures}, {o.warnings, c.warnings}} {
				if !slices.EqualFunc(p[0], p[1], strings.HasPrefix) {
					t.Errorf("got %q, want %q", p[0], p[1])
				}
			}
		})
	}
}

func only(t *testing.T, text string) canonical.Conversation {
	t.Helper()
	o := read(text, "")
	if len(o.conversations) != 1 || len(o.failures) > 0 {
		t.Fatalf("got %d conversations and failures %q", len(o.conversations), o.failures)
	}
	return o.conversations[0]
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }

func sample(t testing.TB, name string) string {
	t.Helper()
	return readFile(t, filepath.Join(samples, name))
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func newHistory() *history.History { return history.New(memory.New()) }

// migrate runs a migration that must succeed.
func migrate(t *testing.T, h *history.History, paths ...string) (migrations.Summary, []migrations.Stored) {
	t.Helper()
	var stored []migrations.Stored
	summary, err := migrations.Migrate(t.Context(), h, paths, migrations.Options{Stored: func(s migrations.Stored) { stored = append(stored, s) }})
	if err != nil {
		t.Fatal(err)
	}
	return summary, stored
}

func added(stored []migrations.Stored) int {
	n := 0
	for _, s := range stored {
		n += s.Added
	}
	return n
}

func store(t *testing.T, h *history.History, c canonical.Conversation) {
	t.Helper()
	if _, err := h.Import(t.Context(), c, history.ImportOptions{}); err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, h *history.History, id string) canonical.Conversation {
	t.Helper()
	c, err := h.Conversation(id).Dump(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func export(t *testing.T, h *history.History, id string, target provider.Format) string {
	t.Helper()
	req, err := h.Conversation(id).Export(t.Context(), target, history.ExportOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return string(req.Body)
}
