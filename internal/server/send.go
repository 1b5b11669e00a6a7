package server

import (
	"io"
	"net/http"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// passedOn are the headers of an upstream's response that the client gets too.
var passedOn = []string{"Retry-After", "Retry-After-Ms"}

// maxErrorBody is how much of an upstream's error is read.
const maxErrorBody = 1 << 20

// send posts an export, and returns the body of the answer. It follows no redirect.
// It calls sent as soon as the request has gone.
func (c *apiCall) send(up *upstream, exported *history.Request, sent func()) (io.ReadCloser, error) {
	address, header, err := exported.Endpoint(up.URL, up.key)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(c.ctx, http.MethodPost, address, nil)
	if err != nil {
		return nil, err
	}
	body := exported.Body
	req.Header = header
	req.ContentLength = int64(len(body))
	req.Body = &readOnce{body, sent}
	req.GetBody = func() (io.ReadCloser, error) { return &readOnce{body, sent}, nil } // for a connection that had been closed
	resp, err := c.transport.RoundTrip(req)
	body = nil // the transport keeps req while the answer arrives
	if err != nil {
		return nil, c.unreachable(err)
	}
	if resp.StatusCode/100 == 2 {
		return resp.Body, nil
	}
	defer func() { _ = resp.Body.Close() }() // it was only read
	if resp.StatusCode < http.StatusBadRequest {
		return nil, errRedirect
	}
	passOn(c.w.Header(), resp.Header)
	text, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status says enough by itself
	refused := up.refusal(resp.StatusCode, provider.DecodeError(resp.StatusCode, text))
	refused.request = exported
	return nil, refused
}

// readOnce is a request's body that lets go of its bytes when they are sent.
type readOnce struct {
	rest    []byte
	onClose func()
}

func (r *readOnce) Read(p []byte) (int, error) {
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	if len(r.rest) == 0 {
		r.rest = nil
		return n, io.EOF
	}
	return n, nil
}

func (r *readOnce) Close() error {
	r.onClose()
	return nil
}

func passOn(to, from http.Header) {
	for _, name := range passedOn {
		if value := from.Get(name); value != "" {
			to.Set(name, value)
		}
	}
}

var errRedirect = errorf(http.StatusBadGateway, "upstream_redirect", "the upstream answered with a redirect, which is not followed: correct its URL")

// unreachable keeps the upstream's address from the client. The log has it.
func (c *apiCall) unreachable(err error) error {
	c.note("cause", err.Error())
	return errorf(http.StatusBadGateway, "upstream_unreachable", "the upstream cannot be reached")
}
