package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/internal/server"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

var (
	overloaded = modeltest.Reply{Overloaded: true}
	cutOff     = modeltest.Reply{Text: "Half", Cut: true}
)

func TestARetryDoublesNoTurn(t *testing.T) {
	for name, failure := range map[string]modeltest.Reply{"refused": overloaded, "cut": cutOff} {
		for _, state := range []string{"conversation", "previous_response_id"} {
			t.Run(name+" "+state, func(t *testing.T) {
				w := newWorld(t, inTurn(modeltest.Reply{Text: "Hello"}, failure, failure))
				members := `"conversation":"c"`
				if state == "conversation" {
					w.ask(claude, `%s,"input":"a"`, members)
				} else {
					members = fmt.Sprintf(`"previous_response_id":%q`, w.ask(claude, `"input":"a"`).ID)
				}
				var r reply
				for range 3 {
					r = w.replica().try(claude, `%s,"stream":true,"input":"b"`, members)
					w.equal(w.sentTexts(), []string{"a", "Hello", "b"})
				}
				w.equal(r.Status, "completed")
				w.equal(brief(w.items(w.conversations()[0].ID)), []string{"user a", "assistant Hello", "user b", "assistant re b"})
				w.equal(w.conversations()[0].Turns, map[string]int{"refused": 4, "cut": 6}[name])
			})
		}
	}
}

func TestAFailedRequestLeavesNoItem(t *testing.T) {
	w := newWorld(t, inTurn(overloaded, overloaded))
	w.want(503, w.try(claude, `"input":"lost"`))
	w.equal(len(w.conversations()), 0)

	w.want(503, w.try(claude, `"conversation":"c","input":%s`, list(user("lost"), user("too"))))
	w.equal(len(w.items("c")), 0)
	w.ask(claude, `"conversation":"c","input":"b"`)
	w.equal(w.sentTexts(), []string{"b"})
}

func TestAnAnswerThatBreaksOffIsKept(t *testing.T) {
	withCall := cutOff
	withCall.Calls = []canonical.Block{canonical.Call("a", "weather", "{}")}
	w := newWorld(t, inTurn(withCall))
	r := w.ask(claude, `"conversation":"c","stream":true,"input":"a"`)
	w.equal([]string{r.events[len(r.events)-2].Type, r.events[len(r.events)-1].Type}, []string{"error", "response.incomplete"})
	w.lacks(r.body, "function_call_arguments.done")
	w.equal(w.ok("GET", "/v1/responses/"+r.ID, "").Status, "incomplete")
	w.equal(w.items("c")[1].Status, "incomplete")
	w.equal(must(w.h.Conversation("c").Turn(t.Context(), 2)).Partial, true)

	w.ask(claude, `"conversation":"c","input":"Go on"`)
	w.equal(w.sentTexts()[:2], []string{"a", "Half"})
}

func TestAnAnswerIsKeptWhenItsClientLeaves(t *testing.T) {
	w := newWorld(t, inTurn(modeltest.Reply{Text: "Half", Hold: make(chan struct{})}))
	ctx, leave := context.WithCancel(t.Context())
	w.beginStream(ctx, `"conversation":"c","input":"a"`)
	leave()
	w.ask(claude, `"conversation":"c","input":"b"`) // it waits for the first to end
	w.equal(w.sentTexts(), []string{"a", "Half", "b"})
	w.equal(w.items("c")[1].Status, "incomplete")
}

// fullDisk fails every write while it is set.
type fullDisk struct {
	store.Store
	full atomic.Bool
}

func (s *fullDisk) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	if s.full.Load() {
		return errors.New("no space left")
	}
	return s.Store.Update(ctx, id, fn)
}

func TestNothingIsDoneUnlessItIsStored(t *testing.T) {
	disk := &fullDisk{Store: memory.New()}
	w := newWorld(t, func(req modeltest.Request) modeltest.Reply {
		disk.full.Store(true)
		return forecaster(req)
	})
	w.h = history.New(disk)
	r := w.replica().ask(claude, `"conversation":"c","stream":true,"tools":%s,"input":"The weather?"`, weatherTool)
	w.equal([]string{r.Status, r.Error.Code}, []string{"failed", "server_error"})
	w.contains(r.body, "One moment.")
	w.lacks(r.body, "output_item.done", "function_call_arguments.done", "no space left")
}

func TestTheTimeLimit(t *testing.T) {
	const limit = 3 * time.Second // in which even a busy machine gets to the model's first word
	w := newWorld(t, inTurn(modeltest.Reply{Text: "Half", Hold: make(chan struct{})}), func(o *server.Options) { o.Timeout = limit })
	r := w.ask(claude, `"conversation":"c","stream":true,"input":"a"`)
	w.equal(r.Error.Code, "timeout")
	w.equal(brief(w.items("c")), []string{"user a", "assistant Half"})
}

func TestRequestsAtOnceAreOrdered(t *testing.T) {
	w := newWorld(t, forecaster)
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() { w.equal(w.try(claude, `"conversation":"c","input":"%d"`, i).code, 200) })
	}
	all.Wait()
	items := brief(w.items("c"))
	w.equal(len(items), 32)
	for i := 0; i < len(items); i += 2 {
		w.equal(items[i+1], strings.Replace(items[i], "user", "assistant re", 1))
	}
}

func TestOfTwoReplicasTheFirstToBeAnsweredWins(t *testing.T) {
	for _, winner := range []int{0, 1} {
		holds := []chan struct{}{make(chan struct{}), make(chan struct{})}
		w := newWorld(t, inTurn(modeltest.Reply{Text: "re 0", Hold: holds[0]}, modeltest.Reply{Text: "re 1", Hold: holds[1]}))
		rests := []func() reply{
			w.beginStream(t.Context(), `"conversation":"c","input":"0"`),
			w.replica().beginStream(t.Context(), `"conversation":"c","input":"1"`),
		}
		close(holds[winner])
		w.equal(rests[winner]().Status, "completed")
		close(holds[1-winner])
		lost := rests[1-winner]()
		w.equal([]string{lost.Status, lost.Error.Code}, []string{"failed", "conversation_locked"})
		w.equal(brief(w.items("c")), []string{fmt.Sprint("user ", winner), fmt.Sprint("assistant re ", winner)})
	}
}

func TestAWriteOnAnotherReplicaGives409(t *testing.T) {
	var other world
	w := newWorld(t, func(modeltest.Request) modeltest.Reply {
		other.do("POST", "/v1/conversations/c/items", `{"items":[%s]}`, user("meanwhile"))
		return modeltest.Reply{Text: "Late"}
	})
	other = w.replica()
	w.want(409, w.try(claude, `"conversation":"c","input":"a"`))
	w.equal(brief(w.items("c")), []string{"user meanwhile"})
}

func TestIdempotencyKey(t *testing.T) {
	for _, state := range []string{`"conversation":"c",`, ""} {
		w := newWorld(t, inTurn(overloaded, cutOff)).with("Idempotency-Key", "k")
		members := fmt.Sprintf(`%s"stream":true,"tools":%s,"input":"The weather?"`, state, weatherTool)
		w.want(503, w.try(claude, "%s", members))
		w.equal(w.ask(claude, "%s", members).Status, "incomplete")
		first := w.ask(claude, "%s", members)
		again := w.replica().ask(claude, "%s", members)
		w.checkStream(again)
		w.equal(string(again.events[len(again.events)-1].Response), string(first.events[len(first.events)-1].Response))
		w.equal(again.header.Get("Idempotent-Replayed"), "true")
		w.equal(len(w.upstream.Requests()), 3)
		w.equal(len(w.conversations()), 1)
		w.want(422, w.try(claude, `%s"input":"Other"`, state))
	}
}

const tooLong = "prompt is too long: 9000 tokens > 4000 maximum"

func TestARefusalIsRetriedOnce(t *testing.T) {
	for _, late := range []bool{false, true} {
		refusal := modeltest.Reply{Refusal: tooLong, Late: late}
		w := newWorld(t, inTurn(refusal, modeltest.Reply{Text: "Fits"}, refusal, refusal, refusal))
		long := strings.Repeat("word ", 3000)
		id := w.ok("POST", "/v1/conversations", `{"items":%s}`, list(user(long), `{"role":"assistant","content":"ok"}`, user(long), `{"role":"assistant","content":"ok"}`)).ID
		r := w.ask(claude, `"conversation":%q,"stream":true,"max_output_tokens":100,"input":"b"`, id)
		w.equal(brief(r.Output), []string{"assistant Fits"})
		w.contains(r.header.Get("Histstore-Repairs"), "window=", "refused=context-overflow")
		requests := w.upstream.Requests()
		w.equal(len(requests[1].Body) < len(requests[0].Body), true)

		id = w.ok("POST", "/v1/conversations", `{"items":%s}`, list(user(long), `{"role":"assistant","content":"ok"}`, user(long), `{"role":"assistant","content":"ok"}`)).ID
		r = w.want(400, w.try(claude, `"conversation":%q,"max_output_tokens":100,"input":"b"`, id))
		w.equal(r.Error.Code, "context_length_exceeded")
		w.equal(len(w.upstream.Requests()), 4)
	}
}

func TestAnUpstreamsErrorPassesOn(t *testing.T) {
	calls := 0
	w := newWorld(t, forecaster, rawUpstream(t, provider.Anthropic, func(w http.ResponseWriter, r *http.Request) {
		calls++
		w.Header().Set("Retry-After", "7")
		w.Header().Set("Set-Cookie", "a=b")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"rate_limit_error","message":"Slow down, %s"}}`, r.Header.Get("X-Api-Key"))
	}))
	for _, path := range []string{"/v1/responses", "/v1/messages"} {
		r := w.want(429, w.do("POST", path, `{"model":"m","stream":true,"input":"a"}`))
		w.equal([]string{r.header.Get("Retry-After"), r.header.Get("Set-Cookie"), r.Error.Type}, []string{"7", "", "rate_limit_error"})
		w.contains(r.Error.Message, "Slow down, [key]")
	}
	w.equal(calls, 2)
}

func TestABrokenUpstream(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for name, handler := range map[string]http.HandlerFunc{
		"redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"page":     func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Log in</html>") },
		"nothing":  func(http.ResponseWriter, *http.Request) {},
		"no shape": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"a":1}`) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, forecaster, rawUpstream(t, provider.Anthropic, handler))
			w.equal(w.want(502, w.try(claude, `"stream":true,"input":"a"`)).Error.Type, "server_error")
			w.equal(len(w.conversations()), 0)
			if name == "redirect" || name == "hangs up" {
				w.want(502, w.do("POST", "/v1/messages", `{"model":"m"}`))
			}
		})
	}
}

func TestBadRequests(t *testing.T) {
	w := newWorld(t, forecaster, func(o *server.Options) { o.MaxBody = 2000 })
	for members, want := range map[string]string{
		`"input":"a","background":true`:                                             "400 background: a background response is not supported",
		`"input":"a","tools":[{"type":"web_search"}]`:                               `400 tools[0]: a tool of the type "web_search" is not supported by this model's upstream, which speaks anthropic`,
		`"input":"a","prompt":{"id":"p"}`:                                           "400 prompt: a stored prompt is not supported",
		`"input":[{"role":"user","content":[{"type":"input_file","file_id":"f"}]}]`: "400 input: a file_id",
		`"input":"a","api_key":"k"`:                                                 "400 api_key: a credential",
		`"input":"a","tools":[{"type":"function"}]`:                                 "400 tools: ",
		`"input":"a","tools":{}`:                                                    "400 tools: want a list",
		`"input":"a","tool_choice":"tool:x"`:                                        "400 tool_choice: want",
		`"input":"a","stream":"yes"`:                                                "400 stream: want true or false",
		`"input":"a","metadata":{"k":1}`:                                            "400 metadata.k: want a string",
		`"input":"a","metadata":{"histstore.input":"x"}`:                            "400 metadata: keys that begin with",
		`"input":"a","conversation":7`:                                              "400 conversation: want an id",
		`"input":"a","conversation":"a\nb"`:                                         "400 invalid input: the conversation id",
		`"input":"a","conversation":"c","previous_response_id":"resp_1"`:            "400 previous_response_id: it cannot",
		`"input":"a","previous_response_id":"resp_1"`:                               "404 previous_response_id: response",
		`"input":[{"type":"item_reference","id":"msg_1"}]`:                          `404 item "msg_1" not found`,
		`"input":[]`:  "400 input: there is nothing to answer",
		`"input":7`:   "400 input: want a list",
		`"input":[7]`: "400 input[0]: want an item",
		`"input":[{"role":"king","content":"a"}]`: "400 input: ",
		`"input":"a",`: "400 invalid JSON at byte",
		`"input":"` + strings.Repeat("a", 2000) + `"`: "413 the body is too large",
	} {
		r := w.try(claude, "%s", members)
		if got := fmt.Sprint(r.code, " ", r.Error.Message); !strings.HasPrefix(got, want) {
			t.Errorf("%.80s: got %s, want %s", members, got, want)
		}
	}
	w.equal(w.want(400, w.try("other", `"input":"a"`)).Error.Code, "model_not_found")
	w.want(400, w.try(gpt, `"input":"a","tools":[{"type":"mcp","server_label":"s","authorization":"secret"}]`))
	w.want(400, w.do("POST", "/v1/responses/compact", "{}"))
	w.want(404, w.do("GET", "/v1/models", ""))
	w.equal(len(w.conversations()), 0)
	w.equal(len(w.upstream.Requests()), 0)
}

func TestTheLimitOfRequestsAtOnce(t *testing.T) {
	hold := make(chan struct{})
	w := newWorld(t, inTurn(modeltest.Reply{Text: "Slow", Hold: hold}), func(o *server.Options) { o.MaxRequests = 1 })
	rest := w.beginStream(t.Context(), `"input":"a"`)
	w.equal(w.want(429, w.try(claude, `"input":"b"`)).header.Get("Retry-After"), "1")
	w.ok("GET", "/health", "")
	close(hold)
	rest()
	w.ask(claude, `"input":"b"`)
}

func TestOpenStreamsHoldUpNoOtherRequest(t *testing.T) {
	hold := make(chan struct{})
	w := newWorld(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "Slow", Hold: hold} })
	var rests []func() reply
	for range 100 {
		rests = append(rests, w.beginStream(t.Context(), `"input":"a"`))
	}
	close(hold)
	for _, rest := range rests {
		w.equal(rest().Status, "completed")
	}
}

func TestShutdownFinishesStreams(t *testing.T) {
	hold := make(chan struct{})
	w := newWorld(t, inTurn(modeltest.Reply{Text: "Slow", Hold: hold}))
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	w.url = "http://" + l.Addr().String()
	ctx, shutDown := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- must(server.New(w.h, w.opts)).Serve(ctx, l) }()
	rest := w.beginStream(t.Context(), `"input":"a"`)
	shutDown()
	for !strings.Contains(w.log.String(), "shutting down") {
		time.Sleep(time.Millisecond)
	}
	close(hold)
	w.equal(rest().Status, "completed")
	check(<-served)
}
