package main

import (
	"database/sql"
	"encoding/json"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/histstore/histstore/bench/internal/chat"
)

// The baseline is what a Go team writes today: a JSON row for each message, read
// into structs and written out again.

type (
	message        = chat.Message
	request[M any] = chat.Request[M]
)

type anthropicMessage struct {
	Role    string           `json:"role"`
	Content []anthropicBlock `json:"content"`
}

type anthropicBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
}

const model = "a-model"

func toOpenAI(messages []message) []byte {
	return must(json.Marshal(request[message]{Model: model, Messages: messages}))
}

func toAnthropic(messages []message) []byte {
	out := make([]anthropicMessage, len(messages))
	for i, m := range messages {
		out[i] = anthropicMessage{m.Role, []anthropicBlock{{Type: "text", Text: m.Content}}}
		if m.Role == "tool" {
			out[i] = anthropicMessage{"user", []anthropicBlock{{Type: "tool_result", ToolUseID: m.ToolCallID, Content: m.Content}}}
		}
		for _, call := range m.ToolCalls {
			out[i].Content = append(out[i].Content, anthropicBlock{Type: "tool_use", ID: call.ID, Name: call.Function.Name, Input: []byte(call.Function.Arguments)})
		}
	}
	return must(json.Marshal(request[anthropicMessage]{Model: model, MaxTokens: 4096, Messages: out}))
}

type sqlite struct {
	*sql.DB
	touch, insert, query *sql.Stmt
}

func openSQLite(path string) *sqlite {
	db := must(sql.Open("sqlite3", path+"?_journal_mode=WAL&_synchronous=FULL"))
	db.SetMaxOpenConns(1) // SQLite has one writer, and waiting here is cheaper than its busy timeout
	must(db.ExecContext(ctx, `
		CREATE TABLE sessions (id TEXT PRIMARY KEY, updated INTEGER NOT NULL);
		CREATE TABLE messages (id INTEGER PRIMARY KEY, session TEXT NOT NULL, data TEXT NOT NULL);
		CREATE INDEX by_session ON messages (session, id)`))
	return &sqlite{
		DB:     db,
		touch:  must(db.PrepareContext(ctx, `INSERT INTO sessions VALUES (?, ?) ON CONFLICT DO UPDATE SET updated = excluded.updated`)),
		insert: must(db.PrepareContext(ctx, `INSERT INTO messages (session, data) VALUES (?, ?)`)),
		query:  must(db.PrepareContext(ctx, `SELECT data FROM messages WHERE session = ? ORDER BY id`)),
	}
}

// A batch is the rows to add to one session.
type batch struct {
	session string
	rows    []string
}

func newBatch(session string, messages []message) batch {
	b := batch{session: session}
	for _, m := range messages {
		b.rows = append(b.rows, string(plainJSON(m)))
	}
	return b
}

func (s *sqlite) commit(batches ...batch) {
	tx := must(s.BeginTx(ctx, nil))
	touch := tx.StmtContext(ctx, s.touch)
	insert := tx.StmtContext(ctx, s.insert)
	for _, b := range batches {
		must(touch.ExecContext(ctx, b.session, time.Now().UnixMicro()))
		for _, data := range b.rows {
			must(insert.ExecContext(ctx, b.session, data))
		}
	}
	check(tx.Commit())
}

func (s *sqlite) each(session string, fn func(data []byte)) {
	rows := must(s.query.QueryContext(ctx, session))
	defer func() { check(rows.Close()) }()
	var data sql.RawBytes
	for rows.Next() {
		check(rows.Scan(&data))
		fn(data)
	}
	check(rows.Err())
}

func (s *sqlite) load(session string) (messages []message) {
	s.each(session, func(data []byte) {
		var m message
		check(json.Unmarshal(data, &m))
		messages = append(messages, m)
	})
	return messages
}
