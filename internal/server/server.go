// Package server is histctl serve. It speaks OpenAI's Conversations and Responses APIs, keeps their
// state in a history, and sends each request to an upstream in any format. It uses only the public API.
//
// All state is in the database, so any replica can take any request:
//
//   - A conversation of the API is the stored one with its id, and its items are parts of the live branch's turns.
//   - A response is an answer. One with no conversation is stored in a chain: a conversation of the server's
//     own, in which two answers to one previous response are branches.
//   - The id of a response or an item spells its conversation and its turn's key, so it needs no index.
//
// A request's input is stored before the model is asked. In a conversation it counts only once an answer follows it: see [tip].
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// The default limits.
const (
	DefaultMaxBody     = 64 << 20
	DefaultTimeout     = 10 * time.Minute
	DefaultMaxRequests = 1024
)

const (
	headerTimeout = 10 * time.Second
	healthTimeout = 5 * time.Second
	idleTimeout   = 2 * time.Minute
	// graceTimeout is the time that a request has past its limit, to store a partial answer and to say so.
	graceTimeout = 30 * time.Second
)

// Options are the choices of [New]. A limit of zero means its default.
type Options struct {
	Config
	Models      provider.Models
	MaxBody     int           // bytes of a request
	Timeout     time.Duration // of a request, its whole answer included
	MaxRequests int           // at once
	Log         *slog.Logger  // nil logs nothing
}

// A Server is an [http.Handler].
type Server struct {
	opts      Options
	all       *history.History // of every owner
	upstreams []*upstream
	owners    tokenOwners
	transport *http.Transport
	mux       *http.ServeMux
	slots     chan struct{} // one for each request under way
	locks     locks
}

// New returns a server of h, which must have format version 2. It fails if the configuration is wrong.
func New(h *history.History, opts Options) (*Server, error) {
	opts.MaxBody = cmp.Or(opts.MaxBody, DefaultMaxBody)
	opts.Timeout = cmp.Or(opts.Timeout, DefaultTimeout)
	opts.MaxRequests = cmp.Or(opts.MaxRequests, DefaultMaxRequests)
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	upstreams, err := newUpstreams(opts.Upstreams)
	if err != nil {
		return nil, err
	}
	owners, err := newTokenOwners(opts.Tokens)
	if err != nil {
		return nil, err
	}
	s := &Server{opts: opts, all: h, upstreams: upstreams, owners: owners, slots: make(chan struct{}, opts.MaxRequests)}
	s.transport = http.DefaultTransport.(*http.Transport).Clone()
	s.transport.MaxIdleConnsPerHost = s.transport.MaxIdleConns
	s.route()
	return s, nil
}

// routes are served with and without /v1 before them.
var routes = map[string]func(*apiCall) error{
	"POST /conversations":                     (*apiCall).createConversation,
	"GET /conversations/{id}":                 (*apiCall).getConversation,
	"POST /conversations/{id}":                (*apiCall).updateConversation,
	"DELETE /conversations/{id}":              (*apiCall).deleteConversation,
	"POST /conversations/{id}/items":          (*apiCall).addItems,
	"GET /conversations/{id}/items":           (*apiCall).listItems,
	"GET /conversations/{id}/items/{item}":    (*apiCall).getItem,
	"DELETE /conversations/{id}/items/{item}": (*apiCall).deleteItem,

	"POST /responses":                 (*apiCall).createResponse,
	"GET /responses/{id}":             (*apiCall).getResponse,
	"DELETE /responses/{id}":          (*apiCall).deleteResponse,
	"GET /responses/{id}/input_items": (*apiCall).listInputItems,

	"POST /responses/{id}/cancel":  notSupported("cancelling a background response"),
	"POST /responses/compact":      notSupported("compacting"),
	"POST /responses/input_tokens": notSupported("counting tokens"),
}

func notSupported(what string) func(*apiCall) error {
	return func(*apiCall) error { return unsupported("", what) }
}

func (s *Server) route() {
	s.mux = http.NewServeMux()
	for pattern, handle := range routes {
		s.mux.Handle(pattern, s.handler(handle))
		s.mux.Handle(strings.Replace(pattern, " ", " /v1", 1), s.handler(handle))
	}
	s.mux.Handle("/", s.handler((*apiCall).passThrough))
	s.mux.HandleFunc("GET /health", s.health)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// health says whether the database can be read. It needs no token, and no limit holds it up.
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	c := &apiCall{Server: s, w: w, r: r}
	_, err := s.all.Conversation(chainPrefix).Info(ctx)
	if err != nil && !errors.Is(err, history.ErrNotFound) {
		s.opts.Log.Error("health", "error", err)
		c.replyError(errorf(http.StatusServiceUnavailable, "server_error", "the database cannot be read"))
		return
	}
	_ = c.reply(map[string]string{"status": "ok"}) // it cannot fail
}

// Serve answers requests until ctx ends. It then takes no more, and returns once those under way have finished.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	defer s.transport.CloseIdleConnections()
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       s.opts.Timeout,
		WriteTimeout:      s.opts.Timeout + graceTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelError),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	s.opts.Log.Info("shutting down", "requests", len(s.slots))
	return server.Shutdown(context.WithoutCancel(ctx)) // each request has its own limit
}
