package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/histstore/histstore/history"
)

// An apiCall is one request to the server.
type apiCall struct {
	*Server
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context // ends when the client leaves, or the time is up

	owner string           // empty for a caller that sees everything
	h     *history.History // as the caller sees it

	status int         // zero until the header is sent
	logged []slog.Attr // never content or a key
}

// handler does what all routes share: access, limits, errors and the log.
func (s *Server) handler(handle func(*apiCall) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), s.opts.Timeout)
		defer cancel()
		c := &apiCall{Server: s, w: w, r: r, ctx: ctx}
		defer c.log(time.Now())
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := c.run(handle); err != nil {
			c.fail(err)
		}
	}
}

func (c *apiCall) run(handle func(*apiCall) error) error {
	if err := c.authorize(); err != nil {
		return err
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
		return handle(c)
	default:
		c.w.Header().Set("Retry-After", "1")
		return errorf(http.StatusTooManyRequests, "too_many_requests", "the server has %d requests under way, which is its limit", cap(c.slots))
	}
}

// withGrace returns a copy of the call whose context lasts until [graceTimeout] past the time limit.
// It is for what must be stored even if the client has left or the time is up.
func (c *apiCall) withGrace() (late *apiCall, cancel func()) {
	late = new(*c)
	deadline, _ := c.ctx.Deadline()
	late.ctx, cancel = context.WithDeadline(context.WithoutCancel(c.ctx), deadline.Add(graceTimeout))
	return late, cancel
}

// note adds to the call's line in the log.
func (c *apiCall) note(key, value string) {
	if value != "" {
		c.logged = append(c.logged, slog.String(key, value))
	}
}

func (c *apiCall) log(began time.Time) {
	level := slog.LevelInfo
	if c.status >= http.StatusInternalServerError {
		level = slog.LevelError
	}
	c.note("repairs", c.w.Header().Get(repairsHeader))
	line := []slog.Attr{slog.String("route", c.r.Pattern), slog.Int("status", c.status), slog.Int64("ms", time.Since(began).Milliseconds())}
	c.opts.Log.LogAttrs(c.r.Context(), level, "request", append(line, c.logged...)...)
}

// readBody returns the request's body, within the limit.
func (c *apiCall) readBody() ([]byte, error) {
	if encoding := c.r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, errorf(http.StatusUnsupportedMediaType, "unsupported", "a compressed body is not supported")
	}
	limit := int64(c.opts.MaxBody)
	tooLarge := errorf(http.StatusRequestEntityTooLarge, "too_large", "the body is too large: the limit is %d bytes", limit)
	if c.r.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, errorf(http.StatusRequestTimeout, "timeout", "the body did not arrive within %s", c.opts.Timeout)
	}
	if err != nil {
		return nil, invalid("", "the body cannot be read: %v", err)
	}
	return body, nil
}

// readJSON reads the body into v, and returns its digest. No body is an empty object.
func (c *apiCall) readJSON(v any) (digest string, err error) {
	body, err := c.readBody()
	if err != nil || len(body) == 0 {
		return "", err
	}
	if err := unmarshal(body, v); err != nil {
		return "", explainJSON(err)
	}
	return digestOf(body), nil
}

func (c *apiCall) writeHeader(status int, contentType string) {
	c.status = status
	c.w.Header().Set("Content-Type", contentType)
	c.w.WriteHeader(status)
}

func (c *apiCall) reply(v any) error { return c.replyWith(http.StatusOK, v) }

func (c *apiCall) replyWith(status int, v any) error {
	body, err := marshal(v)
	if err != nil {
		return err
	}
	c.writeHeader(status, "application/json")
	_, _ = c.w.Write(append(body, '\n')) // it fails only if the client has left
	return nil
}
