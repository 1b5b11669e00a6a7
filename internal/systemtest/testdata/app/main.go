// App stands for a running program of release 1.0.0, with whose source the tests build it.
// It keeps a database open, and answers each line of its input, "append" or "read",
// with a line: "ok" or the error.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store/postgres"
)

func main() {
	ctx := context.Background()
	h, err := open(ctx, os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	chat := h.Conversation("old-app")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if lines.Text() == "append" {
			_, err = chat.Append(ctx, canonical.User("hello"))
		} else {
			_, err = chat.Dump(ctx)
		}
		if err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
}

func open(ctx context.Context, db string) (*history.History, error) {
	if !strings.HasPrefix(db, "postgres") {
		return history.Open(db)
	}
	s, err := postgres.Open(ctx, db, postgres.Options{})
	if err != nil {
		return nil, err
	}
	return history.New(s), nil
}
