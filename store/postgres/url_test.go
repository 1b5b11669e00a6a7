package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/internal/pgtest"
)

func wantSecret(t *testing.T, url string, err error, cause string) {
	t.Helper()
	if text := fmt.Sprintf("%+v", err); err == nil || strings.Contains(text, "hush") || !strings.Contains(text, cause) {
		t.Errorf("%s: got %v, want an error about %q without the password", url, err, cause)
	}
}

func TestUnparsableURLKeepsItsPassword(t *testing.T) {
	for url, cause := range map[string]string{
		"postgres://u:hush@127.0.0.1:port/db":                                     "port",
		"postgres://u:hush@127.0.0.1/db?sslmode=odd":                              "sslmode",
		"postgres://127.0.0.1/db?pool_max_conns=x&password=hush":                  "pool_max_conns",
		"host=127.0.0.1 sslmode=odd password = hush":                              "sslmode",
		"postgres://127.0.0.1/db?password=hush&sslmode=odd":                       "sslmode",
		"postgres://127.0.0.1/db?pass%77ord=hush&sslmode=odd":                     "sslmode",
		"postgres://127.0.0.1/db?password=hush%zz":                                "cannot parse",
		"postgres://127.0.0.1/db?password=a&hush":                                 "cannot parse",
		"postgres://u:hush%zz@127.0.0.1/db":                                       "percent-encode",
		"postgres://u:hush/hush@127.0.0.1/db":                                     "percent-encode",
		"postgres://u:123/hush@127.0.0.1/db":                                      "percent-encode",
		"postgres://u:a@hush@127.0.0.1/db":                                        "percent-encode",
		"postgres://u:hush#hush@127.0.0.1/db":                                     "percent-encode",
		"postgres://u:hush":                                                       "port",
		"postgres://u:hush.127.0.0.1/db":                                          "port",
		"postgres:/u:hush@127.0.0.1/db":                                           "cannot parse",
		"postgress://u:hush@127.0.0.1/db?sslmode=disable":                         "cannot parse",
		"host=127.0.0.1 password='hush hush":                                      "single quotes",
		"host=127.0.0.1 password=hush hush":                                       "single quotes",
		"password=hush hush host=127.0.0.1":                                       "single quotes",
		"host=127.0.0.1 password=a:b@hush sslmode=odd":                            "sslmode",
		"postgres://127.0.0.1:1/db?password=a@hush&sslmode=odd":                   "percent-encode",
		"password=hush sslmode=verify-full host=127.0.0.1 sslrootcert=absent.pem": "absent.pem",
	} {
		_, err := parse(url)
		wantSecret(t, url, err, cause)
	}
}

func TestFailedConnectionKeepsItsPassword(t *testing.T) {
	server := pgtest.NewServer(t)
	config, err := parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	c := config.ConnConfig
	wantAll := func(cause string) {
		for _, form := range []string{
			"postgres://%s:hush@127.0.0.1:%d/postgres",
			"postgres://%s@127.0.0.1:%d/postgres?password=hush",
			"user=%s host=127.0.0.1 port=%d dbname=postgres password='hush hush'",
		} {
			url := fmt.Sprintf(form, c.User, c.Port)
			_, err := Open(t.Context(), url, Options{})
			wantSecret(t, url, err, cause)
		}
	}
	wantAll("authentication failed")
	_, err = Open(t.Context(), server.URL+"&hush=1", Options{})
	wantSecret(t, "an unknown setting", err, "does not know")
	server.Stop(t)
	wantAll("refused")
}
