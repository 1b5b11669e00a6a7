package server_test

import (
	"go/build"
	"net"
	"strings"
	"testing"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/server"
	"github.com/histstore/histstore/store/memory"
)

func withTokens(o *server.Options) {
	o.Tokens = []server.Token{tokenFor("ann", "ann-token"), tokenFor("bob", "bob-token"), tokenFor("", "back-end")}
}

func (w world) as(token string) world { return w.with("Authorization", "Bearer "+token) }

func TestOwnersAgainstEveryRoute(t *testing.T) {
	w := newWorld(t, forecaster, withTokens)
	ann := w.as("ann-token")
	inConversation := ann.ask(claude, `"conversation":"c","input":"private"`)
	chained := ann.ask(claude, `"input":"private"`)
	itemID := inConversation.Output[0].ID
	reference := `[{"type":"item_reference","id":"` + chained.Output[0].ID + `"}]`
	respond := func(members string) string { return `{"model":"` + claude + `",` + members + "}" }
	type request struct{ method, path, body, filed string }
	requests := []request{
		{"GET", "/v1/conversations/c", "", ""},
		{"POST", "/v1/conversations/c", `{"metadata":{"a":"b"}}`, ""},
		{"GET", "/v1/conversations/c/items", "", ""},
		{"POST", "/v1/conversations/c/items", `{"items":[` + user("x") + `]}`, ""},
		{"GET", "/v1/conversations/c/items/" + itemID, "", ""},
		{"POST", "/v1/conversations", `{"items":` + reference + "}", ""},
		{"POST", "/v1/responses", respond(`"input":"x","conversation":"c"`), ""},
		{"POST", "/v1/responses", respond(`"input":"x","conversation":"c","store":false`), ""},
		{"POST", "/v1/responses", respond(`"input":"x","previous_response_id":"` + chained.ID + `"`), ""},
		{"POST", "/v1/responses", respond(`"input":"x","previous_response_id":"` + inConversation.ID + `"`), ""},
		{"POST", "/v1/responses", respond(`"input":` + reference), ""},
		{"GET", "/v1/responses/" + chained.ID, "", ""},
		{"GET", "/v1/responses/" + chained.ID + "/input_items", "", ""},
		{"DELETE", "/v1/responses/" + chained.ID, "", ""},
		{"DELETE", "/v1/conversations/c/items/" + itemID, "", ""},
		{"POST", "/v1/responses", respond(`"input":"x"`), "c"},
		{"POST", "/v1/messages", respond(`"max_tokens":9,"messages":[` + user("x") + "]"), "c"},
		{"DELETE", "/v1/conversations/c", "", ""},
	}
	send := func(w world, r request) reply {
		if r.filed != "" {
			w = w.with("Histstore-Conversation", r.filed)
		}
		return w.do(r.method, r.path, "%s", r.body)
	}
	before := w.conversations()
	for _, r := range requests {
		w.want(401, send(w, r))
		w.want(401, send(w.as("wrong"), r))
		w.want(404, send(w.as("bob-token"), r))
		w.want(404, send(w.as("bob-token").with("Histstore-Owner", "ann"), r))
		w.want(404, send(w.as("back-end").with("Histstore-Owner", "bob"), r))
		w.want(400, send(w.as("back-end").with("Histstore-Owner", ""), r))
	}
	w.equal(w.conversations(), before)
	w.equal(len(w.upstream.Requests()), 2)

	w.as("back-end").ok("GET", "/v1/conversations/c", "")
	for _, r := range requests {
		w.want(200, send(w.as("back-end").with("Histstore-Owner", "ann"), r))
	}
	for _, info := range w.conversations() {
		w.equal(info.Owner, "ann")
	}
}

func TestAnotherOwnersEchoOrKeyFindsNothing(t *testing.T) {
	w := newWorld(t, forecaster, withTokens).with("Idempotency-Key", "k")
	first := w.as("ann-token").ask(claude, `"tools":%s,"input":"The weather?"`, weatherTool)
	second := w.as("bob-token").ask(claude, `"tools":%s,"input":"The weather?"`, weatherTool)
	w.equal(first.ID == second.ID, false)

	input := list(user("a"), first.Output[0].raw, first.Output[1].raw, first.Output[2].raw, output(first.Output[2].CallID, "rain"))
	w.as("bob-token").with("Idempotency-Key", "k2").ask(claude, `"tools":%s,"input":%s`, weatherTool, input)
	w.lacks(string(w.sent().Body), signature)
}

func TestWithNoTokensWebPagesAreRefused(t *testing.T) {
	w := newWorld(t, forecaster)
	for _, host := range []string{"example.com", "localhost.example.com:80", "192.0.2.1"} {
		w.want(403, w.with("Host", host).do("POST", "/v1/conversations", ""))
	}
	for _, origin := range []string{"https://example.com", "null", "http://localhost:1"} {
		w.want(403, w.with("Origin", origin).do("POST", "/v1/conversations", ""))
	}
	w.equal(len(w.conversations()), 0)
	for _, host := range []string{"localhost:4478", "[::1]:4478", "127.0.0.1"} {
		w.with("Host", host).with("Origin", "http://"+host).ok("POST", "/v1/conversations", "")
	}
}

// listenerAt only has an address.
type listenerAt struct {
	net.Listener
	ip string
}

func (l listenerAt) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(l.ip)} }

func TestOnlyLoopbackNeedsNoTokens(t *testing.T) {
	var open, guarded server.Options
	withTokens(&guarded)
	for ip, isLocal := range map[string]bool{"127.0.0.1": true, "::1": true, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		l := listenerAt{ip: ip}
		if (open.CheckListener(l) == nil) != isLocal || guarded.CheckListener(l) != nil {
			t.Errorf("%s: got %v without tokens, and %v with", ip, open.CheckListener(l), guarded.CheckListener(l))
		}
	}
}

func TestBadConfigurations(t *testing.T) {
	const upstream = `{"upstreams":[{"models":["*"],"format":"ollama","url":"http://localhost:1"},{`
	for config, want := range map[string]string{
		`{"tokens":[{"ownr":"ann"}]}`:                                       "tokens[0].ownr: no such key",
		`{"tokens":[{"sha256":"secret"}]}`:                                  "tokens[0].sha256: want the 64 hex digits",
		`{"tokens":[{"sha256":"` + tokenFor("", "").SHA256 + `"}]}`:         "tokens[0].sha256: that is the hash of an empty token",
		upstream + `"format":"ollama"}]}`:                                   "upstreams[1]: it takes no model",
		upstream + `"models":"*"}]}`:                                        "upstreams[1].models: want a list",
		upstream + `"models":["*"],"format":"canonical"}]}`:                 `upstreams[1]: unknown format "canonical"`,
		upstream + `"models":["*"],"format":"ollama","url":"host:1"}]}`:     "upstreams[1]: invalid input: the base URL",
		upstream + `"models":["*"],"format":"ollama","key_env":"sk-123"}]}`: "upstreams[1]: the environment variable that",
		`[]`: "want an object",
	} {
		if _, err := server.ParseConfig([]byte(config)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", config, err, want)
		}
	}
}

func TestHealthFailsWithTheDatabase(t *testing.T) {
	w := newWorld(t, forecaster, withTokens)
	w.h = history.New(memory.New())
	w = w.replica()
	w.ok("GET", "/health", "")
	check(w.h.Close())
	w.want(503, w.do("GET", "/health", ""))
	w.equal(w.want(500, w.as("ann-token").do("POST", "/v1/conversations", "")).Error.Type, "server_error")
}

func TestTheServerUsesOnlyThePublicAPI(t *testing.T) {
	for _, path := range must(build.ImportDir(".", 0)).Imports {
		if strings.Contains(path, "/internal/") {
			t.Errorf("it imports %s", path)
		}
	}
}

func TestACopyKeepsItsOwner(t *testing.T) {
	w := newWorld(t, forecaster, withTokens)
	first := w.as("ann-token").ask(claude, `"conversation":"c","input":"private"`)
	w.as("back-end").ask(claude, `"previous_response_id":%q,"input":"b"`, first.ID)
	w.equal([]string{w.conversations()[0].Owner, w.conversations()[1].Owner}, []string{"ann", "ann"})
}
