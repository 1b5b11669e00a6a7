// Package modeltest plays the providers on loopback, for tests.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/provider"
)

// Key is the one API key that the server takes.
const Key = "test-key"

// A Request is one that passed [provider.Lint].
type Request struct {
	Format provider.Format
	Model  string
	Stream bool
	Body   json.RawMessage
	Turns  []canonical.Turn
	Header http.Header
}

// Last returns the newest turn.
func (r Request) Last() canonical.Turn { return r.Turns[len(r.Turns)-1] }

// A Reply is what the model does.
type Reply struct {
	Text       string
	Calls      []canonical.Block
	Thinking   string // reasoning before the text
	Signature  string // of that reasoning
	Overloaded bool   // fail with status 503
	Refusal    string // fail with status 400 and this message
	Late       bool   // send that refusal as an event, after status 200
	Input      int    // the tokens that the request is said to have; zero means 12
	Stop       string // the format's word for why it ended, if that is not the usual one
	Cut        bool   // break a stream off after its content
	// Hold pauses a stream after its text, or after HoldAfter, until the channel is closed.
	Hold      <-chan struct{}
	HoldAfter string
}

// A Server speaks OpenAI's two formats, Anthropic's and Gemini's at its URL, and every format at [Server.URLFor].
type Server struct {
	URL string

	t        testing.TB
	model    func(Request) Reply
	mu       sync.Mutex
	requests []Request
}

// NewServer starts a server that ends with t. A request that its
// provider would refuse gets status 400, and fails the test.
func NewServer(t testing.TB, model func(Request) Reply) *Server {
	s := &Server{t: t, model: model}
	mux := http.NewServeMux()
	mux.Handle("POST /chat/completions", s.handler(provider.OpenAIChat))
	mux.Handle("POST /v1/chat/completions", s.handler(provider.OpenAIChat))
	mux.Handle("POST /responses", s.handler(provider.OpenAIResponses))
	mux.Handle("POST /v1/responses", s.handler(provider.OpenAIResponses))
	mux.Handle("POST /v1/messages", s.handler(provider.Anthropic))
	mux.Handle("POST /v1beta/models/{action}", s.handler(provider.Gemini))
	for _, format := range provider.Formats() {
		mux.Handle("POST /as/"+string(format)+"/", s.handler(format))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fail(w, http.StatusNotFound, "no provider serves "+r.URL.String())
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// URLFor returns the base URL at which the server speaks a format.
func (s *Server) URLFor(format provider.Format) string { return s.URL + "/as/" + string(format) }

// Requests returns those accepted so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handler(format provider.Format) http.HandlerFunc {
	keyHeader := cmp.Or(formats.Find(string(format)).Endpoint.KeyHeader, "Authorization")
	return func(w http.ResponseWriter, r *http.Request) {
		req, err := read(format, r)
		if strings.TrimPrefix(r.Header.Get(keyHeader), "Bearer ") != Key {
			err = fmt.Errorf("header %s lacks the key", keyHeader)
		}
		if err != nil {
			s.t.Errorf("%s refuses a request: %v\n%s", format, err, req.Body)
			fail(w, http.StatusBadRequest, err.Error())
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, req)
		s.mu.Unlock()
		if err := answer(w, r, req, s.model(req)); err != nil && r.Context().Err() == nil {
			s.t.Errorf("answering as %s: %v", format, err)
		}
	}
}

func read(format provider.Format, r *http.Request) (req Request, err error) {
	req.Body, err = io.ReadAll(r.Body)
	if err != nil {
		return req, err
	}
	findings, err := provider.Lint(format, req.Body)
	if err != nil {
		return req, err
	}
	findings = slices.DeleteFunc(findings, func(f provider.Finding) bool { return f.Warning })
	if len(findings) > 0 {
		return req, fmt.Errorf("%v", findings)
	}
	var asked struct {
		Model  string
		Stream bool
	}
	_, asked.Model = formats.AtURL(r.URL)
	asked.Stream = strings.HasSuffix(r.URL.Path, ":streamGenerateContent") || strings.HasSuffix(r.URL.Path, "/converse-stream")
	if err := json.Unmarshal(req.Body, &asked); err != nil {
		return req, err
	}
	decoded, err := provider.Decode(format, req.Body)
	return Request{format, asked.Model, asked.Stream, req.Body, decoded.Turns, r.Header}, err
}

func fail(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After-Ms", "1") // the SDKs retry, and need not wait
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"code":%d,"message":%s}}`, status, quote(message))
}

func answer(w http.ResponseWriter, r *http.Request, req Request, reply Reply) error {
	if reply.Overloaded {
		fail(w, http.StatusServiceUnavailable, "Overloaded")
		return nil
	}
	if reply.Late {
		w.Header().Set("Content-Type", "text/event-stream")
		_, err := fmt.Fprintf(w, "event: error\ndata: {\"type\":\"error\",\"error\":{\"message\":%s}}\n\n", quote(reply.Refusal))
		return err
	}
	if reply.Refusal != "" {
		fail(w, http.StatusBadRequest, reply.Refusal)
		return nil
	}
	body := reply.Response(req.Format, req.Model)
	if !req.Stream {
		w.Header().Set("Content-Type", "application/json")
		_, err := io.WriteString(w, body)
		return err
	}
	parsed, err := jsonx.Parse([]byte(body))
	if err != nil {
		return err
	}
	protocol := formats.Find(string(req.Format)).Answers.Protocol
	w.Header().Set("Content-Type", protocol.ContentType)
	if reply.Cut {
		return stream.WriteCut(eventWriter{w, r, reply}, protocol, parsed)
	}
	return stream.Write(eventWriter{w, r, reply}, protocol, parsed)
}

// An eventWriter sends each event at once.
type eventWriter struct {
	w     http.ResponseWriter
	r     *http.Request
	reply Reply
}

func (e eventWriter) Write(event []byte) (int, error) {
	n, err := e.w.Write(event)
	if err == nil {
		err = http.NewResponseController(e.w).Flush()
	}
	if e.reply.Hold != nil && strings.Contains(string(event), quote(cmp.Or(e.reply.HoldAfter, e.reply.Text))) {
		select {
		case <-e.reply.Hold:
		case <-e.r.Context().Done():
		}
	}
	return n, err
}
