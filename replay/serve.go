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
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/provider"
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
	timeout := p.opts.ReadTimeout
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
	status, body := p.respond(r, w.Header())
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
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
	status, body := p.respond(r, header)
	return &http.Response{
		StatusCode: status, Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)), Request: r,
	}, nil
}

var errNoEndpoint = errors.New("a player answers only POST to " + formats.Paths())

func (p *Player) respond(r *http.Request, header http.Header) (status int, body []byte) {
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	e := endpointAt(r.URL)
	seq, body, err := p.play(r, e, header)
	if p.opts.OnPlay != nil {
		p.opts.OnPlay(seq, err)
	}
	if err == nil {
		return http.StatusOK, body
	}
	status = statusOf(err)
	format := cmp.Or(e.format, formats.All[0]) // whose errors the clients of all can read
	return status, format.Answers.WriteError(status, "histstore player: "+err.Error()).Append(nil)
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

func (p *Player) play(r *http.Request, e endpoint, header http.Header) (seq int, body []byte, err error) {
	if r.Method != http.MethodPost || e.format == nil {
		return 0, nil, fmt.Errorf("%w, not %s to %.200q", errNoEndpoint, r.Method, r.URL.Path)
	}
	data, err := readBody(r.Body, r.Header, p.opts.MaxBody)
	if err != nil {
		return 0, nil, fmt.Errorf("the request: %w", err)
	}
	request, err := e.decode(data)
	if err != nil {
		return 0, nil, fmt.Errorf("the request: %w", err)
	}
	answer, err := p.find(provider.Format(e.format.Name), request)
	if err != nil {
		return 0, nil, err
	}
	setup := request[0].Setup
	response, err := responseFor(e.format, *answer, setup.Models[e.format.Name])
	if err != nil {
		return 0, nil, err
	}

	settings, _ := jsonx.Parse(setup.Settings) // nil for a bare list
	streamed := settings.Get("stream").True()
	if deliver := e.format.Answers.Deliver; deliver != nil {
		response, streamed = deliver(r.URL, settings, response)
	}
	if !streamed {
		return answer.Seq, response.Append(nil), nil
	}
	var events bytes.Buffer
	protocol := e.format.Answers.Protocol
	if err := stream.Write(&events, protocol, response); err != nil {
		return 0, nil, err
	}
	header.Set("Content-Type", protocol.ContentType)
	return answer.Seq, events.Bytes(), nil
}
