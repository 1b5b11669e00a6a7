package server

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/replay"
)

// forwarded are the headers of a client that an upstream gets. Any other could hold the client's token.
var forwarded = []string{"Accept", "Anthropic-Beta", "Anthropic-Version", "Openai-Beta"}

// modelInPath finds the model where Gemini and Bedrock have it.
var modelInPath = regexp.MustCompile(`/models/(.+):\w+$|/model/(.+)/[\w-]+$`)

// passThrough sends a request in an upstream's own format on as it is, and records it if it names a conversation.
func (c *apiCall) passThrough() error {
	noRoute := errorf(http.StatusNotFound, "not_found", "there is no route %.20s %.200q", c.r.Method, c.r.URL.Path)
	if c.r.Method != http.MethodPost {
		return noRoute
	}
	body, err := c.readBody()
	if err != nil {
		return err
	}
	model := modelOf(c.r.URL.Path, body)
	if model == "" {
		noRoute.Message += " for a body that names no model"
		return noRoute
	}
	up, err := c.upstreamFor(model)
	if err != nil {
		return err
	}
	out, err := c.outgoing(up, model)
	if err != nil {
		return err
	}
	out.Body = io.NopCloser(bytes.NewReader(body))
	out.ContentLength = int64(len(body))
	transport, err := c.recording()
	if err != nil {
		return err
	}
	proxy := httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.Out = out },
		Transport:      transport,
		FlushInterval:  -1,
		ModifyResponse: func(resp *http.Response) error { return c.filter(up, resp) },
		ErrorHandler:   func(_ http.ResponseWriter, _ *http.Request, failed error) { err = failed },
		ErrorLog:       slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	proxy.ServeHTTP(c.w, c.r)
	if err != nil && !errors.Is(err, errRedirect) {
		return c.unreachable(err)
	}
	return err
}

func modelOf(path string, body []byte) string {
	if found := modelInPath.FindStringSubmatch(path); found != nil {
		return cmp.Or(found[1], found[2])
	}
	var request struct {
		Model string `json:"model"`
	}
	_ = unmarshal(body, &request) // what is not JSON names no model
	return request.Model
}

// outgoing returns the request to send, less its body. Its URL is the configured one, and the
// client's path only has to be that format's: any other route would lend out the upstream's key.
func (c *apiCall) outgoing(up *upstream, model string) (*http.Request, error) {
	otherRoute := errorf(http.StatusNotFound, "not_found",
		"the upstream of this model speaks %s, and %.200q is not that format's route; /v1/responses takes any model", up.Format, c.r.URL.Path)
	if up.isNative() { // its route is the server's own
		return nil, otherRoute
	}
	const anyBase = "http://any/base"
	for _, stream := range []bool{false, true} {
		usual, _, err := up.endpoint(c.ctx, anyBase, model, stream)
		if err != nil {
			return nil, err
		}
		if !strings.HasSuffix(c.r.URL.Path, strings.TrimPrefix(usual.Path, "/base")) {
			continue
		}
		address, header, err := up.endpoint(c.ctx, up.URL, model, stream)
		if err != nil {
			return nil, err
		}
		for _, name := range forwarded {
			if values := c.r.Header.Values(name); len(values) > 0 {
				header[name] = values
			}
		}
		out := &http.Request{Method: http.MethodPost, URL: withAlt(address, c.r.URL), Header: header}
		return out.WithContext(replay.WithConversation(c.ctx, c.r.Header.Get(conversationHeader))), nil
	}
	return nil, otherRoute
}

// withAlt leaves it to the client whether Gemini's stream is events or one list.
func withAlt(address, asked *url.URL) *url.URL {
	query := address.Query()
	if query.Has("alt") && asked.Query().Get("alt") != query.Get("alt") {
		query.Del("alt")
		address.RawQuery = query.Encode()
	}
	return address
}

// recording returns the transport, which is a recorder if the client names a conversation.
func (c *apiCall) recording() (http.RoundTripper, error) {
	id := c.r.Header.Get(conversationHeader)
	if id == "" {
		return c.transport, nil
	}
	// A recorder never fails a call, so another owner's conversation is refused here.
	if err := c.openLogged(c.h, id).Create(c.ctx, canonical.Labels{}); err != nil {
		return nil, orNotFound(err, "conversation", id)
	}
	return replay.NewRecorder(c.h, replay.RecorderOptions{
		Transport: c.transport,
		OnError:   func(error) { c.opts.Log.Warn("not recorded whole", "conversation", id) }, // the error can quote the body
	}), nil
}

// filter takes from an upstream's response what is not the client's to see.
func (c *apiCall) filter(up *upstream, resp *http.Response) error {
	if resp.StatusCode/100 != 2 && resp.StatusCode < http.StatusBadRequest {
		return errRedirect
	}
	header := http.Header{"Content-Type": resp.Header["Content-Type"]}
	passOn(header, resp.Header)
	resp.Header = header
	resp.Trailer = nil
	if resp.StatusCode >= http.StatusBadRequest {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status says enough by itself
		_ = resp.Body.Close()
		resp.Body = io.NopCloser(strings.NewReader(up.withoutKey(string(text))))
	}
	c.status = resp.StatusCode
	return nil
}
