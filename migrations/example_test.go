package migrations_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/store/memory"
)

func ExampleMigrate() {
	h := history.New(memory.New())
	summary, err := migrations.Migrate(context.Background(), h, []string{"../testdata/legacy/codex-rollout.jsonl"}, migrations.Options{
		Map: func(m migrations.Mapping) error {
			fmt.Println(m.Conversation, m.Tool, m.OldID)
			return nil
		},
	})
	fmt.Println(summary.Calls, "calls,", summary.Unanswered, "unanswered; error:", err)
	// Output:
	// 019c2a10 shell call_f1
	// 019c2a10 apply_patch call_p2
	// 2 calls, 0 unanswered; error: <nil>
}

func ExampleMigrateRows() {
	rows := func(yield func(migrations.Row, error) bool) {
		for _, id := range []string{"ann-1", "bo-1", "ann-1"} { // in place of a query's rows
			if !yield(migrations.Row{ConversationID: id, Message: json.RawMessage(`{"role":"user","content":"hi"}`)}, nil) {
				return
			}
		}
	}
	_, err := migrations.MigrateRows(context.Background(), nil, rows, migrations.Options{
		DryRun: true,
		Stored: func(s migrations.Stored) { fmt.Println(s.ID, s.Turns) },
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// ann-1 2
	// bo-1 1
}

func ExampleRead() {
	file := strings.NewReader(`[{"role":"Human","content":"hi"}]
[{"role":"narrator","content":"Meanwhile"}]`)
	for c, err := range migrations.Read(file, "chats.jsonl", migrations.ReadOptions{}) {
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(c.Turns[0].Role, c.Turns[0].Text())
	}
	// Output:
	// user hi
	// chats.jsonl: line 2: [0]: role "narrator" is none of system, developer, user, assistant and tool
}
