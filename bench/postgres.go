package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/postgres"
)

func (r *run) hasPostgres() bool {
	if r.postgres == "" {
		fmt.Fprintln(os.Stderr, "  Postgres is left out: there is no --postgres")
	}
	return r.postgres != ""
}

// newSchema returns the URL of a new schema, and a function that drops it.
func (r *run) newSchema() (address string, drop func()) {
	exec := func(sql string) {
		conn := must(pgx.Connect(ctx, r.postgres))
		must(conn.Exec(ctx, sql))
		check(conn.Close(ctx))
	}
	schema := fmt.Sprint("histstore_bench_", time.Now().UnixNano())
	exec("CREATE SCHEMA " + schema)
	u := must(url.Parse(r.postgres))
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return u.String(), func() { exec("DROP SCHEMA " + schema + " CASCADE") }
}

func (r *run) onPostgres() {
	if !r.hasPostgres() {
		return
	}
	address, drop := r.newSchema()
	defer drop()
	config := must(pgxpool.ParseConfig(address))
	config.MaxConns = 64
	plain := jsonb{must(pgxpool.NewWithConfig(ctx, config))}
	defer plain.Close()
	must(plain.Exec(ctx, `
		CREATE TABLE sessions (id text PRIMARY KEY, updated timestamptz NOT NULL);
		CREATE TABLE messages (id bigserial PRIMARY KEY, session text NOT NULL, data jsonb NOT NULL);
		CREATE INDEX ON messages (session, id)`))
	h := uncached(history.New(must(postgres.Open(ctx, address, postgres.Options{}))))
	defer func() { check(h.Close()) }()

	exchanges := workload(r.scaled(1000), 1)
	id := conversationID(0)
	inParallel(1, exchanges, plain.append)
	inParallel(1, exchanges, appendTo(h))
	checkExports(h.Conversation(id), plain.load(id))
	r.race(fmt.Sprintf("Postgres: load and export %d exchanges", len(exchanges)), 21,
		contender{name: "a JSONB table", round: warm(func() { toOpenAI(plain.load(id)) })},
		contender{"histstore", warm(func() { exportOf(h.Conversation(id), provider.OpenAIChat) }), target{atLeast: 1}})

	exchanges = workload(max(r.scaled(3200), 64), 2)
	r.race(fmt.Sprintf("Postgres: durable append of %d exchanges, writers: 64", len(exchanges)), 9,
		contender{name: "a JSONB table", round: func() time.Duration { return inParallel(64, exchanges, plain.append) }},
		contender{"histstore", func() time.Duration { return inParallel(64, exchanges, appendTo(h)) }, target{atLeast: 1}})
}

// jsonb is the plain table: a row for each message, and one round trip for each exchange.
type jsonb struct{ *pgxpool.Pool }

func (db jsonb) append(session string, x exchange) {
	var b pgx.Batch
	b.Queue(`INSERT INTO sessions VALUES ($1, now()) ON CONFLICT (id) DO UPDATE SET updated = now()`, session)
	for _, data := range newBatch(session, x.messages()).rows {
		b.Queue(`INSERT INTO messages (session, data) VALUES ($1, $2)`, session, data)
	}
	check(db.SendBatch(ctx, &b).Close())
}

func (db jsonb) load(session string) []message {
	rows := must(db.Query(ctx, `SELECT data FROM messages WHERE session = $1 ORDER BY id`, session))
	return must(pgx.CollectRows(rows, func(row pgx.CollectableRow) (m message, err error) {
		err = json.Unmarshal(row.RawValues()[0], &m)
		return m, err
	}))
}
