package systemtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
)

// misreadLogs writes logs in which release 1.0.0 passed over a line, and which have a call after it.
func misreadLogs(t *testing.T) string {
	t.Helper()
	const (
		claudeCall = `{"type":"assistant","uuid":"call","parentUuid":"PARENT","sessionId":"ID","message":{"id":"m","content":[{"type":"tool_use","id":"t","name":"f","input":{}}]}}`
		codexCall  = `{"type":"response_item","payload":{"type":"function_call","call_id":"t","name":"f","arguments":"{}"}}`
		codexAsks  = `{"type":"response_item","payload":{"type":"message","role":"user","content":"Go on."}}`
	)
	claude := func(id, parent string) string {
		return strings.NewReplacer("ID", id, "PARENT", parent).Replace(claudeCall)
	}
	dir := t.TempDir()
	for name, more := range map[string]string{
		"claude-file-attachment.jsonl":       claude("att", "att-3"),
		"claude-compact-parent-absent.jsonl": claude("cmp", "cmp-6"),
		"claude-torn-line.jsonl":             claude("S", "u5"),
		"codex-tool-search.jsonl":            codexCall,
		"codex-base-instructions.jsonl":      codexCall,
		"codex-usage-before-items.jsonl":     `{"type":"resp` + codexAsks + "\n" + codexCall,
	} {
		log, err := os.ReadFile(filepath.Join(projectRoot, "testdata/faults", name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(string(log)+more+"\n"), 0o600))
	}
	return dir
}

// storedTurns returns the turns of every conversation, as JSON.
func storedTurns(h histctl) string {
	var all [][]canonical.Turn
	for line := range strings.Lines(h.run("export", "--all", "--to", "canonical")) {
		var c canonical.Conversation
		must(h.t, json.Unmarshal([]byte(line), &c))
		all = append(all, c.Turns)
	}
	text, err := json.MarshalIndent(all, "", " ")
	must(h.t, err)
	return string(text)
}

func TestMigrateIntoWhatRelease1Migrated(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, db string) {
		old, current := bothReleases(t, db)
		migrate := []string{"migrate", misreadLogs(t), "testdata/faults/claude-titles", "testdata/faults/claude-subagent", "testdata/legacy"}
		old.run(migrate...)
		before := storedTurns(current)

		current.run(migrate...)
		wantSame(t, before, storedTurns(current))
		if titled := old.run("ls"); !strings.Contains(titled, "Tide lookup") {
			t.Errorf("no title was added: %s", titled)
		}
		current.run("upgrade")
		current.run(migrate...)
		wantSame(t, before, storedTurns(current))

		// Once it is deleted it is read right, and its call has the id that it had.
		calls := strings.Fields(current.run("ids", "att"))
		current.run("rm", "att")
		current.run(migrate...)
		body := current.run("export", "att", "--to", "anthropic")
		after := strings.Fields(current.run("ids", "att"))
		if !strings.Contains(body, "TXT_file") || callID(calls) == "" || callID(calls) != callID(after) {
			t.Errorf("got %s, and %q for %q", body, after, calls)
		}
	})
}

func callID(words []string) string {
	for _, word := range words {
		if strings.HasPrefix(word, canonical.CallIDPrefix) {
			return word
		}
	}
	return ""
}

func TestLinesThatRelease1NeverSawAreReadRight(t *testing.T) {
	old, current := bothReleases(t, filepath.Join(t.TempDir(), "history.db"))
	const whole = "testdata/faults/claude-torn-line.jsonl"
	log, err := os.ReadFile(filepath.Join(projectRoot, whole))
	must(t, err)
	start := filepath.Join(t.TempDir(), "start.jsonl")
	must(t, os.WriteFile(start, []byte(strings.Join(strings.Split(string(log), "\n")[:2], "\n")), 0o600))
	old.run("migrate", start)

	current.run("migrate", whole)
	once := storedTurns(current)
	current.run("migrate", whole)
	wantSame(t, once, storedTurns(current))
	body := current.run("export", "S", "--to", "openai-chat")
	for _, word := range []string{"alpha", "bravo", "charlie", "delta", "echo"} {
		if strings.Count(once, `"`+word+`"`) != 1 || !strings.Contains(body, word) {
			t.Errorf("%s is not stored once and sent: %s", word, body)
		}
	}
}
