package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay/internal/content"
)

// Listen listens on a TCP address, for [Player.Serve]. A bare port, or an empty
// host, means loopback: a player shows its recording to whoever asks.
func Listen(addr string) (net.Listener, error) {
	if _, err := strconv.Atoi(cmp.Or(addr, "0")); err == nil {
		addr = ":" + addr
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("want PORT or HOST:PORT: %w", err)
	}
	return new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
}

// Serve answers requests until ctx ends, and then closes the listener and returns nil.
func (p *Player) Serve(ctx context.Context, l net.Listener) error {
	timeout := p.options().ReadTimeout
	server := &http.Server{Handler: p, ReadHeaderTimeout: timeout, ReadTimeout: timeout, WriteTimeout: timeout + time.Minute}
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true) // which AWS's JavaScript client speaks
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // only a stalled client is left
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// ServeHTTP answers a request to any provider's usual path, under any prefix.
func (p *Player) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := p.respond(r, w.Header())
	if out.cut { // a server breaks the connection when a body is shorter than was announced
		w.Header().Set("Content-Length", strconv.Itoa(len(out.body)+1))
	}
	w.WriteHeader(out.status)
	_, _ = w.Write(out.body) // the client has gone
}

// RoundTrip answers a request, whatever its host, without using the network. A
// request that the recording has no answer to gets a response too, with status 400.
func (p *Player) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer func() { _ = r.Body.Close() }()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	header := http.Header{}
	out := p.respond(r, header)
	resp := &http.Response{
		StatusCode: out.status, Status: fmt.Sprintf("%d %s", out.status, http.StatusText(out.status)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: io.NopCloser(bytes.NewReader(out.body)), ContentLength: int64(len(out.body)), Request: r,
	}
	if out.cut {
		resp.Body = io.NopCloser(io.MultiReader(resp.Body, brokenConnection{}))
		resp.ContentLength = -1
	}
	return resp, nil
}

type brokenConnection struct{}

func (brokenConnection) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

var errNoEndpoint = errors.New("a player answers only POST to " + formats.Paths())

func (p *Player) respond(r *http.Request, header http.Header) reply {
	e := endpointAt(r.URL)
	out, err := p.play(r, e)
	if err != nil {
		out.status = statusOf(err)
		format := cmp.Or(e.format, formats.All[0]) // whose errors the clients of all can read
		out.body = format.Answers.WriteError(out.status, "histstore player: "+err.Error()).Append(nil)
	}
	header.Set("Content-Type", cmp.Or(out.contentType, "application/json"))
	header.Set("X-Content-Type-Options", "nosniff")
	if onPlay := cmp.Or(out.from, p.recordings[0]).opts.OnPlay; onPlay != nil {
		onPlay(out.seq, err)
	}
	return out
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errNoEndpoint):
		return http.StatusNotFound
	case errors.Is(err, history.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	default:
		return http.StatusBadRequest // which no SDK retries
	}
}

func (p *Player) play(r *http.Request, e endpoint) (reply, error) {
	if r.Method != http.MethodPost || e.format == nil {
		return reply{}, fmt.Errorf("%w, not %s to %.200q", errNoEndpoint, r.Method, r.URL.Path)
	}
	data, err := readBody(r.Body, r.Header, p.options().MaxBody)
	if err != nil {
		return reply{}, fmt.Errorf("the request: %w", err)
	}
	turns, err := e.decode(data)
	if err != nil {
		return reply{}, fmt.Errorf("the request: %w", err)
	}
	d := deliveryOf(e.format, r.URL, turns[0].Setup)
	from, answer, err := p.find(&query{
		format: provider.Format(e.format.Name), turns: turns, streamed: d.streamed(), conversation: conversationIn(r.Context()),
		said: content.OfRequest(turns), last: content.ReadRequest(turns),
	})
	if err != nil {
		return reply{from: from}, err
	}
	out, err := d.reply(*answer)
	out.from = from
	return out, err
}
