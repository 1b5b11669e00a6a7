package replay_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

var exchange = []canonical.Turn{canonical.User("q"), canonical.Assistant("a")}

func TestListenDefaultsToLoopback(t *testing.T) {
	for _, addr := range []string{"", "0", ":0", "127.0.0.1:0"} {
		l := must(replay.Listen(addr))
		contains(t, l.Addr().String(), "127.0.0.1:")
		ok(t, l.Close())
	}
	_, err := replay.Listen("eighty")
	contains(t, fmt.Sprint(err), "want PORT or HOST:PORT")
}

func serve(t *testing.T, opts replay.PlayerOptions) (addr string) {
	l, done := must(replay.Listen("0")), make(chan error)
	go func() { done <- playerOf(opts, exchange...).Serve(t.Context(), l) }()
	t.Cleanup(func() { ok(t, <-done) })
	return l.Addr().String()
}

func TestServe(t *testing.T) {
	status, reply := post(t, &http.Transport{DisableKeepAlives: true}, "", "http://"+serve(t, replay.PlayerOptions{})+"/v1/chat/completions", chatRequest("q"))
	equal(t, "status", status, http.StatusOK)
	contains(t, reply, `"content":"a"`)
}

func TestServeLimitsReadTime(t *testing.T) {
	conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", serve(t, replay.PlayerOptions{ReadTimeout: 2 * time.Second})))
	defer func() { _ = conn.Close() }()
	ok(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	must(io.WriteString(conn, "POST /v1/messages HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"))
	contains(t, must(bufio.NewReader(conn).ReadString('\n')), "408")
}

func TestBadRequests(t *testing.T) {
	p := playerOf(replay.PlayerOptions{MaxBody: 200}, exchange...)
	large := chatRequest(strings.Repeat("q", 200))
	for _, c := range []struct {
		method, path, encoding, body string
		status                       int
		says                         string
	}{
		{"POST", "/chat/completions", "gzip", gzipped(chatRequest("q")), 200, `"a"`},
		{"POST", "/chat/completions", "", large, 413, "the limit is 200 bytes"},
		{"POST", "/chat/completions", "gzip", gzipped(large), 413, "the limit is 200 bytes"},
		{"POST", "/chat/completions", "br", "x", 400, "content encoding"},
		{"POST", "/v1/messages", "", "", 400, "the request"},
		{"POST", "/v1/responses", "", `{"input":7}`, 400, "want a list"},
		{"GET", "/v1/messages", "", "", 404, "only POST"},
		{"POST", "/v1/embeddings", "", chatRequest("q"), 404, ".../chat/completions, .../responses"},
		{"GET", "/model/m/converse", "", "", 404, `{"message":`},
		{"GET", "/api/chat", "", "", 404, `{"error":"`},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), c.method, c.path, strings.NewReader(c.body))
		r.Header.Set("Content-Encoding", c.encoding)
		p.ServeHTTP(w, r)
		equal(t, c.says, w.Code, c.status)
		contains(t, w.Body.String(), c.says)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := p.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodPost, chatURL, nil)))
	contains(t, fmt.Sprint(err), "canceled")
}

func TestStreamsHaveOnlyWhatWasAskedFor(t *testing.T) {
	p := playerOf(replay.PlayerOptions{}, exchange...)
	_, reply := post(t, p, "", chatURL, `{"stream":true,"messages":[{"role":"user","content":"q"}]}`)
	if !strings.HasSuffix(reply, "data: [DONE]\n\n") || strings.Contains(reply, `"choices":[]`) {
		t.Errorf("without include_usage: %s", reply)
	}
	_, reply = post(t, p, "", strings.TrimSuffix(urlOf(provider.Gemini, true), "?alt=sse"), `{"contents":[{"parts":[{"text":"q"}]}]}`)
	contains(t, reply, `[{"candidates":`)
}

// AWS's JavaScript client speaks HTTP/2 without TLS.
func TestServeTakesCleartextHTTP2(t *testing.T) {
	l := must(replay.Listen(""))
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- playerOf(replay.PlayerOptions{}, exchange...).Serve(ctx, l) }()

	client := &http.Transport{Protocols: new(http.Protocols)}
	client.Protocols.SetUnencryptedHTTP2(true)
	status, reply := post(t, client, "", "http://"+l.Addr().String()+"/model/m/converse", `{"messages":[{"role":"user","content":[{"text":"q"}]}]}`)
	equal(t, reply, status, http.StatusOK)

	client.CloseIdleConnections()
	cancel()
	ok(t, <-served)
}
