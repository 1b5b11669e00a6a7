package server

import (
	"cmp"
	"errors"
	"io"
	"net/http"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// passedOn are the headers of an upstream's response that the client gets too.
var passedOn = []string{"Retry-After", "Retry-After-Ms"}

// maxErrorBody is how much of an upstream's error is read.
const maxErrorBody = 1 << 20

// A refusal is an upstream's own error.
type refusal struct {
	*apiError
	cause   *provider.Error
	request *history.Request // nil if the error came under a status of success: a request is not kept while its answer is read
}

func (r *refusal) Unwrap() error { return r.apiError }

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

// errorCodes are OpenAI's for the kinds that clients act on.
var errorCodes = map[provider.ErrorKind]string{
	provider.ErrorContextOverflow: "context_length_exceeded",
	provider.ErrorRateLimit:       "rate_limit_exceeded",
	provider.ErrorOverload:        "server_error",
}

func (up *upstream) refusal(status int, cause *provider.Error) *refusal {
	code := cmp.Or(errorCodes[cause.Kind()], "upstream_"+string(cause.Kind()))
	message := cmp.Or(up.withoutKey(cause.Message), http.StatusText(status))
	return &refusal{apiError: errorf(status, code, "the upstream says: %.4000s", message), cause: cause}
}

// readError is for the error of reading an answer that came with a status of success.
func (up *upstream) readError(err error) error {
	cause, isRefusal := errors.AsType[*provider.Error](err)
	switch {
	case isRefusal:
		return up.refusal(statusOf(cause), cause)
	case errors.Is(err, history.ErrNotFound): // the conversation was deleted meanwhile
		return err
	default:
		return errorf(http.StatusBadGateway, "server_error", "the upstream's answer cannot be read: %.1000s", up.withoutKey(err.Error()))
	}
}

func statusOf(e *provider.Error) int {
	switch e.Kind() {
	case provider.ErrorRateLimit:
		return http.StatusTooManyRequests
	case provider.ErrorOverload, provider.ErrorKey, provider.ErrorOther:
		return http.StatusBadGateway
	default:
		return http.StatusBadRequest
	}
}
