package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/openai/openai-go/v3"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
)

// A site is the back end, before a model that numbers its answers.
type site struct {
	t       *testing.T
	url     string
	model   *modeltest.Server
	down    atomic.Bool
	answers atomic.Int32
	// meanwhile, if set, runs once while the model is thinking.
	meanwhile atomic.Pointer[func()]
}

func newSite(t *testing.T) *site {
	s := &site{t: t}
	s.model = modeltest.NewServer(t, func(r modeltest.Request) modeltest.Reply {
		if s.down.Load() {
			return modeltest.Reply{Overloaded: true}
		}
		if r.Last().Text() == "Fail late" {
			return modeltest.Reply{Refusal: "Overloaded", Late: true}
		}
		if fn := s.meanwhile.Swap(nil); fn != nil {
			(*fn)()
		}
		if question, asked := strings.CutPrefix(r.Last().Text(), "Research "); asked {
			return modeltest.Reply{Calls: []canonical.Block{canonical.Call("call_1", "research", fmt.Sprintf(`{"question":%q}`, question))}}
		}
		return modeltest.Reply{Text: fmt.Sprint("answer ", s.answers.Add(1))}
	})
	s.model.Setenv()
	h, err := history.Open(filepath.Join(t.TempDir(), "chat.db"))
	if err != nil {
		t.Fatal(err)
	}
	web := httptest.NewServer((&server{history: h, client: openai.NewClient(), model: "gpt-5"}).routes())
	t.Cleanup(func() {
		web.Close()
		if err := h.Close(); err != nil {
			t.Error(err)
		}
	})
	s.url = web.URL
	return s
}

// A call is a request. Its user is ada unless it says otherwise.
type call struct{ user, route, key, text string }

func (s *site) do(c call) (status int, body []byte) {
	method, path, _ := strings.Cut(c.route, " ")
	req := httptest.NewRequest(method, s.url+path, strings.NewReader(fmt.Sprintf(`{"text":%q}`, c.text)))
	req.RequestURI = ""
	req.Header.Set("X-User", cmp.Or(c.user, "ada"))
	req.Header.Set("Idempotency-Key", c.key)
	resp, err := http.DefaultClient.Do(req)
	if err == nil {
		status = resp.StatusCode
		body, err = io.ReadAll(resp.Body)
		_ = resp.Body.Close()
	}
	if err != nil {
		s.t.Error(err)
	}
	return status, body
}

// want checks the status, and the texts of the messages if any are given.
func (s *site) want(c call, status int, texts ...string) {
	s.t.Helper()
	gotStatus, body := s.do(c)
	var messages []message
	_ = json.Unmarshal([]byte("["+strings.Trim(string(body), "[]\n")+"]"), &messages) // one, several or an error
	var got []string
	for _, m := range messages {
		got = append(got, m.Text)
	}
	if gotStatus != status || texts != nil && strings.Join(got, "|") != strings.Join(texts, "|") {
		s.t.Errorf("%+v: got %d %s, want %d %q", c, gotStatus, body, status, texts)
	}
}

var (
	hello  = call{route: "POST /chats/c/messages", key: "1", text: "Hello"}
	more   = call{route: "POST /chats/c/messages", key: "2", text: "More"}
	again  = call{route: "POST /chats/c/messages/2/regenerate"}
	get    = call{route: "GET /chats/c"}
	del    = call{route: "DELETE /chats/c"}
	put    = call{route: "PUT /chats/c?folder=trips"}
	rate   = call{route: "PUT /chats/c/messages/2/feedback", text: "good"}
	forget = call{route: "POST /chats/c/redact", text: "Oslo"}
)

func TestRetriedPost(t *testing.T) {
	s := newSite(t)
	s.down.Store(true)
	s.want(hello, http.StatusBadGateway)
	s.down.Store(false)
	s.want(hello, http.StatusOK, "answer 1")
	s.want(hello, http.StatusOK, "answer 1")
	s.want(more, http.StatusOK, "answer 2")
	s.want(hello, http.StatusOK, "answer 1")
	s.want(call{route: hello.route, key: hello.key, text: "Other"}, http.StatusUnprocessableEntity)
	s.want(call{route: hello.route, text: "No key"}, http.StatusBadRequest)
	s.want(get, http.StatusOK, "Hello", "answer 1", "More", "answer 2")
}

func TestErrorInTheStream(t *testing.T) {
	s := newSite(t)
	s.want(call{route: hello.route, key: "1", text: "Fail late"}, http.StatusBadGateway)
	s.want(get, http.StatusOK, "Fail late")
}

func TestRetryOvertakesTheFirstTry(t *testing.T) {
	s := newSite(t)
	s.meanwhile.Store(new(func() { s.want(hello, http.StatusOK, "answer 1") }))
	s.want(hello, http.StatusOK, "answer 1")
	s.want(get, http.StatusOK, "Hello", "answer 1")
}

func TestSecondMessageOvertakesTheAnswer(t *testing.T) {
	s := newSite(t)
	s.meanwhile.Store(new(func() { s.want(more, http.StatusOK, "answer 1") }))
	s.want(hello, http.StatusConflict)
	s.want(hello, http.StatusConflict)
	s.want(get, http.StatusOK, "Hello", "More", "answer 1")
}

func TestDeletedWhileTheModelThinks(t *testing.T) {
	s := newSite(t)
	s.meanwhile.Store(new(func() { s.want(del, http.StatusOK) }))
	s.want(hello, http.StatusNotFound)
	s.want(get, http.StatusNotFound)
}

func TestRegenerate(t *testing.T) {
	s := newSite(t)
	s.want(hello, http.StatusOK)
	s.down.Store(true)
	s.want(again, http.StatusBadGateway)
	s.want(get, http.StatusOK, "Hello", "answer 1")
	s.down.Store(false)
	s.want(again, http.StatusOK, "answer 1", "answer 2")
	s.want(get, http.StatusOK, "Hello", "answer 2")
	requests := s.model.Requests()
	if first, last := string(requests[0].Body), string(requests[len(requests)-1].Body); first != last {
		t.Errorf("asked %s, and then %s", first, last)
	}
	s.want(call{route: "POST /chats/c/messages/1/regenerate"}, http.StatusBadRequest)
	s.want(call{route: "POST /chats/c/messages/9/regenerate"}, http.StatusNotFound)
	s.want(call{route: "POST /chats/c/messages/x/regenerate"}, http.StatusNotFound)
}

func TestOthersChatsAreNotFound(t *testing.T) {
	s := newSite(t)
	s.want(hello, http.StatusOK)
	for _, c := range []call{get, hello, more, again, del, put, rate, forget, {route: "GET /chats/c/events"}} {
		c.user = "bo"
		s.want(c, http.StatusNotFound)
	}
	s.want(call{user: " ", route: get.route}, http.StatusUnauthorized)
	s.want(get, http.StatusOK, "Hello", "answer 1")
}

func TestManyUsers(t *testing.T) {
	s := newSite(t)
	var users sync.WaitGroup
	for i := range 40 {
		users.Go(func() {
			user := fmt.Sprint("user", i)
			for _, key := range []string{"1", "1", "2", "3", "3"} {
				s.want(call{user, "POST /chats/of-" + user + "/messages", key, "I am " + user}, http.StatusOK)
			}
			_, body := s.do(call{user: user, route: "GET /chats"})
			var page history.Page
			err := json.Unmarshal(body, &page)
			if c := page.Conversations; err != nil || len(c) != 1 || c[0].Prompt != "I am "+user || c[0].Turns != 6 {
				t.Errorf("%s sees %s", user, body)
			}
		})
	}
	users.Wait()
	if got := s.answers.Load(); got != 40*3 {
		t.Errorf("the model was asked %d times for 120 questions", got)
	}
}

// wantBody checks that the body has each text, or lacks it if it begins with "!".
func (s *site) wantBody(c call, texts ...string) {
	s.t.Helper()
	status, body := s.do(c)
	for _, text := range texts {
		text, absent := strings.CutPrefix(text, "!")
		if status != http.StatusOK || strings.Contains(string(body), text) == absent {
			s.t.Errorf("%s: want %s to be there: %v, in %d %s", c.route, text, !absent, status, body)
		}
	}
}

func TestSidebarAndFeedback(t *testing.T) {
	s := newSite(t)
	s.want(put, http.StatusOK)
	s.want(call{route: "PUT /chats/other"}, http.StatusOK)
	s.wantBody(call{route: "GET /chats?folder=trips"}, `"id":"c"`, `"turns":0`, "!other")

	s.want(hello, http.StatusOK)
	s.want(rate, http.StatusOK)
	s.wantBody(get, `"notes":{"feedback":"good"}`, "!Be brief", "!colleague")
	s.wantBody(again, `"notes":{"feedback":"good"}`, "answer 2", "!Be brief")
	s.wantBody(call{route: "GET /search?q=answer+hello"}, `"conversation":"c"`, `"prompt":"Hello"`, "!other")
	s.wantBody(call{user: "bo", route: "GET /search?q=hello"}, "!conversation")
}

func TestSubAgent(t *testing.T) {
	s := newSite(t)
	ask := call{route: hello.route, key: "1", text: "Research Oslo"}
	s.want(ask, http.StatusOK, "answer 2")
	s.want(ask, http.StatusOK, "answer 2")
	s.wantBody(call{route: "GET /chats"}, `"sub_agents":[{"id":"c/agent-`, `"title":"research"`)
	// Three answers of 12 tokens in and 5 out, at $1.25 and $10 for a million.
	s.wantBody(call{route: "GET /bill?by=owner"}, `"key":"ada"`, `"cost_usd":0.000195`)

	s.wantBody(forget, `"conversations":2`)
	s.wantBody(call{route: "GET /search?q=Oslo"}, "!conversation")
	s.want(del, http.StatusOK)
	s.wantBody(call{route: "GET /chats"}, `!"id"`)
}
