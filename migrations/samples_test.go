package migrations_test

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// indexEntry describes a sample. In a sample, TXT_x is text that is sent once,
// ARG_x and RES_x are a call and its result, THK_x is reasoning, and GONE_x is never sent.
type indexEntry struct {
	File, Format  string
	Conversations int
	Errors        []string // the calls that failed
}

//go:embed testdata/samples.json
var indexJSON []byte

var marker = regexp.MustCompile(`(TXT|ARG|RES|THK|GONE)_[a-z0-9]+`)

func index(t *testing.T) []indexEntry {
	t.Helper()
	var entries []indexEntry
	if err := json.Unmarshal(indexJSON, &entries); err != nil || len(entries) == 0 {
		t.Fatal(entries, err)
	}
	return entries
}

func markers(text, kind string) []string {
	return slices.DeleteFunc(marker.FindAllString(text, -1), func(m string) bool { return !strings.HasPrefix(m, kind) })
}

// heard gathers what an export holds, read back from the wire.
type heard struct {
	text    string
	answers map[string]string // by ARG marker
	failed  []string
}

func (h *heard) add(t *testing.T, target provider.Format, body string) {
	t.Helper()
	c, err := provider.Decode(target, []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	calls := map[string]string{}
	for _, turn := range c.Turns {
		h.text += turn.Text() + "\n"
		for _, b := range turn.Blocks {
			if b.Kind == canonical.KindCall {
				calls[b.RawID] = marker.FindString(b.Arguments)
			}
			if b.Kind == canonical.KindResult {
				h.answers[calls[b.RawID]] = marker.FindString(b.Output())
				if b.IsError {
					h.failed = append(h.failed, calls[b.RawID])
				}
			}
		}
	}
}

func TestSamples(t *testing.T) {
	for _, s := range index(t) {
		t.Run(s.File, func(t *testing.T) {
			h, source := newHistory(), sample(t, s.File)
			_, stored := migrate(t, h, filepath.Join(samples, s.File))
			var main []string
			for _, c := range stored {
				if !c.SubAgent {
					main = append(main, c.ID)
				}
			}
			same(t, s.Conversations, len(main))
			answers := map[string]string{}
			for _, call := range markers(source, "ARG") {
				answers[call] = "RES" + strings.TrimPrefix(call, "ARG")
			}
			for _, target := range provider.Formats() {
				got := heard{answers: map[string]string{}}
				for _, id := range main {
					body := export(t, h, id, target)
					same(t, "", strings.Join(markers(body, "GONE"), " "))
					got.add(t, target, body)
				}
				same(t, markers(source, "TXT"), markers(got.text, ""))
				same(t, answers, got.answers)
				if target == provider.Anthropic {
					same(t, s.Errors, got.failed)
				}
			}
		})
	}
}

// Whatever was migrated while a log was being written, the end is the same.
func TestGrowingLogs(t *testing.T) {
	for _, s := range index(t) {
		if !strings.HasSuffix(s.File, ".jsonl") {
			continue
		}
		t.Run(s.File, func(t *testing.T) {
			grown, atOnce, path := newHistory(), newHistory(), filepath.Join(t.TempDir(), s.File)
			text := ""
			for line := range strings.Lines(sample(t, s.File)) {
				if text != "" {
					migrate(t, grown, write(t, path, text+line[:len(line)/2]))
				}
				text += line
				migrate(t, grown, write(t, path, text))
			}
			_, again := migrate(t, grown, path)
			same(t, 0, added(again))
			_, stored := migrate(t, atOnce, path)
			same(t, len(stored), len(again))
			for _, c := range stored {
				want, got := load(t, atOnce, c.ID), load(t, grown, c.ID)
				same(t, sketch(canonical.Conversation{Turns: unlinked(sent(want))}), sketch(canonical.Conversation{Turns: unlinked(sent(got))}))
				// Only these rewrite a message as they go, which leaves its drafts behind.
				if s.Format != "claude-code" && s.Format != "codex" && s.Format != "gemini-cli" {
					same(t, len(want.Turns), len(got.Turns))
				}
			}
			if faults, err := grown.Verify(t.Context()); err != nil || len(faults) > 0 {
				t.Error(faults, err)
			}
		})
	}
}

func unlinked(turns []canonical.Turn) []canonical.Turn {
	for i := range turns {
		turns[i].Seq, turns[i].Summary = 0, false
	}
	return turns
}
