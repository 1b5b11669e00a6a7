package migrations_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/migrations"
)

// agentChats makes a line for each chat: ten rounds of a question, a call, its result and an answer.
func agentChats(n int) string {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) string {
		var text strings.Builder
		for range n {
			fmt.Fprintf(&text, "w%x ", random.IntN(4000))
		}
		return text.String()
	}
	var file strings.Builder
	for range n {
		file.WriteString(`{"messages":[{"role":"system","content":"Be brief."}`)
		for i := range 10 {
			fmt.Fprintf(&file, `,{"role":"user","content":%q},{"role":"assistant","tool_calls":[{"id":"call_%d","type":"function","function":{"name":"f","arguments":"{\"q\":1}"}}]},`+
				`{"role":"tool","tool_call_id":"call_%[2]d","content":%q},{"role":"assistant","content":%q}`, words(30), i, words(300), words(100))
		}
		file.WriteString("]}\n")
	}
	return file.String()
}

// BenchmarkMigrate sets reading, and reading and storing, beside encoding/json alone.
func BenchmarkMigrate(b *testing.B) {
	text := agentChats(2000)
	path := write(b, filepath.Join(b.TempDir(), "chats.jsonl"), text)
	run := func(name string, once func(*testing.B) error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := once(b); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("encoding-json", func(*testing.B) error {
		for line := range strings.Lines(text) {
			var doc struct{ Messages []json.RawMessage }
			if err := json.Unmarshal([]byte(line), &doc); err != nil {
				return err
			}
		}
		return nil
	})
	run("read", func(*testing.B) error {
		for _, err := range migrations.Read(strings.NewReader(text), path, migrations.ReadOptions{}) {
			if err != nil {
				return err
			}
		}
		return nil
	})
	run("store", func(b *testing.B) error {
		_, err := migrations.Migrate(b.Context(), open(b, b.TempDir()), []string{path}, migrations.Options{})
		return err
	})
}
