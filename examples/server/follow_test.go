package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
)

// The tests' program is the server, if this variable is set.
const runServer = "RUN_SERVER"

func TestMain(m *testing.M) {
	if os.Getenv(runServer) != "" {
		main()
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs the server in a process of its own, and returns the function that kills it.
func (s *site) start(db string) (kill func()) {
	program, err := os.Executable()
	check(s.t, err)
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, program, "-addr", "127.0.0.1:0", "-db", db, "-model", "gpt-5")
	cmd.Env = append(os.Environ(), runServer+"=1")
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	check(s.t, err)
	check(s.t, cmd.Start())
	kill = func() {
		cancel()
		_ = cmd.Wait()
	}
	s.t.Cleanup(kill)
	url, err := bufio.NewReader(out).ReadString('\n')
	check(s.t, err)
	s.url = strings.TrimSpace(url)
	return kill
}

// A tab follows a chat as a browser would.
type tab struct {
	*site
	path   string
	events *bufio.Scanner
	cursor string

	texts []string // of the stored turns
	draft string
	shown []string // the screen after each event
}

func (b *tab) connect() {
	req, err := http.NewRequestWithContext(b.t.Context(), http.MethodGet, b.url+b.path, nil)
	check(b.t, err)
	req.Header.Set("X-User", "ada")
	req.Header.Set("Last-Event-ID", b.cursor)
	resp, err := http.DefaultClient.Do(req)
	check(b.t, err)
	b.t.Cleanup(func() { _ = resp.Body.Close() })
	b.events = bufio.NewScanner(resp.Body)
}

func (b *tab) next() (change history.Change) {
	b.t.Helper()
	for b.events.Scan() {
		if data, found := strings.CutPrefix(b.events.Text(), "data: "); found {
			check(b.t, json.Unmarshal([]byte(data), &change))
			b.cursor = change.Cursor
			return change
		}
	}
	b.t.Fatalf("the events ended (%v), after the screens %q", b.events.Err(), b.shown)
	return change
}

// await follows the chat until the screen is as wanted. A draft is in brackets, and a partial answer ends in dots.
func (b *tab) await(want string) {
	b.t.Helper()
	for len(b.shown) == 0 || b.shown[len(b.shown)-1] != want {
		switch change := b.next(); change.Kind {
		case history.ChangeTurn:
			text := change.Turn.Text()
			if change.Turn.Partial {
				text += "..."
			}
			b.texts = append(b.texts, text)
		case history.ChangeDraft:
			for _, piece := range change.Pieces {
				b.draft += piece.Text
			}
		case history.ChangeDraftEnd:
			b.draft = ""
		}
		b.shown = append(b.shown, strings.Join(b.texts, "|")+"["+b.draft+"]")
	}
}

// postAndLeave sends a request whose response nobody needs.
func (s *site) postAndLeave(c call) {
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+strings.TrimPrefix(c.route, "POST "), strings.NewReader(`{"text":"`+c.text+`"}`))
	check(s.t, err)
	req.Header.Set("X-User", "ada")
	req.Header.Set("Idempotency-Key", c.key)
	go func() {
		if resp, err := http.DefaultClient.Do(req); err == nil {
			_, _ = io.Copy(io.Discard, resp.Body)
			_ = resp.Body.Close()
		}
	}()
}

func TestTwoTabsFollowAnAnswerThroughAKill(t *testing.T) {
	s := &site{t: t}
	never, release := make(chan struct{}), make(chan struct{})
	var asked atomic.Int32
	s.model = modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply {
		if asked.Add(1) == 1 {
			return modeltest.Reply{Text: "Once upon", Hold: never}
		}
		return modeltest.Reply{Text: "Once upon a time", Hold: release}
	})
	s.model.Setenv()
	db := filepath.Join(t.TempDir(), "chat.db")
	kill := s.start(db)

	s.want(put, http.StatusOK)
	first, second := &tab{site: s, path: "/chats/c/events"}, &tab{site: s, path: "/chats/c/events"}
	first.connect()
	s.postAndLeave(hello)
	first.await("Hello[Once upon]")
	second.connect()
	second.await("Hello[Once upon]")

	kill()
	s.start(db)
	for _, b := range []*tab{first, second} {
		b.connect()
		b.await("Hello|Once upon...[]")
	}
	s.want(hello, http.StatusOK, "Once upon")

	s.postAndLeave(again)
	first.await("Hello|Once upon...[Once upon a time]")
	second.await("Hello|Once upon...[Once upon a time]")
	close(release)
	first.await("Hello|Once upon...|Once upon a time[]")
	second.await("Hello|Once upon...|Once upon a time[]")

	s.want(get, http.StatusOK, "Hello", "Once upon a time")
	s.wantBody(call{route: "GET /bill"}, `"answers":2`, `"estimated":1`)
	if requests := s.model.Requests(); len(requests) != 2 || string(requests[0].Body) != string(requests[1].Body) {
		t.Errorf("want one request twice, got %d", len(requests))
	}
}

func TestSidebarIsLive(t *testing.T) {
	s := newSite(t)
	sidebar := &tab{site: s, path: "/events"}
	sidebar.connect()
	expect := func(kind history.ChangeKind, id string) {
		t.Helper()
		if change := sidebar.next(); change.Kind != kind || change.Conversation != id {
			t.Fatalf("got %+v, want %s %s", change, kind, id)
		}
	}
	expect(history.ChangeReset, "")
	s.want(call{user: "bo", route: "PUT /chats/of-bo"}, http.StatusOK)
	s.want(put, http.StatusOK)
	expect(history.ChangeCreated, "c")
	s.want(del, http.StatusOK)
	expect(history.ChangeDeleted, "c")
}
