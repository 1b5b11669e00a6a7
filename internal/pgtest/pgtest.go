// Package pgtest gives tests a real PostgreSQL server.
//
// Where there is none, a test is skipped, or fails if
// $HISTSTORE_REQUIRE_POSTGRES is set.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// shared serves every test of the binary, and ends with it.
var shared = sync.OnceValues(newServer)

// URL returns the URL of an empty schema that is dropped when the test ends. It
// is on the server that the URL in $HISTSTORE_TEST_POSTGRES names, or else on a
// throwaway one. The URL has a query, so "&name=value" can be added to it.
func URL(t testing.TB) string {
	t.Helper()
	url := os.Getenv("HISTSTORE_TEST_POSTGRES")
	if url == "" {
		s, err := shared()
		require(t, err)
		url = s.URL
	}
	schema := "test_" + strings.ToLower(rand.Text())
	Exec(t, url, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { Exec(t, url, "DROP SCHEMA "+schema+" CASCADE") })
	if strings.Contains(url, "?") {
		return url + "&search_path=" + schema
	}
	return url + "?search_path=" + schema
}

// Exec runs SQL on a connection of its own.
func Exec(t testing.TB, url, sql string, args ...any) {
	t.Helper()
	ctx := context.Background() // t.Context is over by the time of a cleanup
	conn, err := pgx.Connect(ctx, url)
	if err == nil {
		_, err = conn.Exec(ctx, sql, args...)
		err = errors.Join(err, conn.Close(ctx))
	}
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func require(t testing.TB, err error) {
	t.Helper()
	switch {
	case errors.Is(err, errUnavailable) && os.Getenv("HISTSTORE_REQUIRE_POSTGRES") == "":
		t.Skip(err)
	case err != nil:
		t.Fatal(err)
	}
}
