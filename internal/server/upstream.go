package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// An upstream is an [Upstream] that has been checked.
type upstream struct {
	Upstream
	models *regexp.Regexp
	key    string
	// sending has a value for each request that is being exported or sent. Only then is its
	// whole history in memory, so this bounds what a burst of requests takes.
	sending chan struct{}
}

const maxSending = 16

func newUpstreams(configured []Upstream) ([]*upstream, error) {
	var upstreams []*upstream
	for i, u := range configured {
		up, err := newUpstream(u)
		if err != nil {
			return nil, fmt.Errorf("upstreams[%d]: %w", i, err)
		}
		upstreams = append(upstreams, up)
	}
	return upstreams, nil
}

func newUpstream(u Upstream) (*upstream, error) {
	up := &upstream{Upstream: u, key: strings.TrimSpace(os.Getenv(u.KeyEnv)), sending: make(chan struct{}, maxSending)}
	switch {
	case len(u.Models) == 0:
		return nil, errors.New(`it takes no model: list names under "models", or "*" for all`)
	case !slices.Contains(provider.Formats(), u.Format):
		return nil, fmt.Errorf("unknown format %q: use one of %v", u.Format, provider.Formats())
	case u.KeyEnv != "" && up.key == "":
		// The name stays out of the message, as it may be the key itself.
		return nil, errors.New("the environment variable that is named for its key is not set")
	case strings.ContainsFunc(up.key, unicode.IsControl):
		return nil, fmt.Errorf("the key in $%s has a control character", u.KeyEnv)
	}
	if _, _, err := up.endpoint(context.Background(), u.URL, "any", false); err != nil {
		return nil, err
	}
	patterns := make([]string, len(u.Models))
	for i, name := range u.Models {
		patterns[i] = strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, ".*")
	}
	var err error
	up.models, err = regexp.Compile("^(" + strings.Join(patterns, "|") + ")$")
	return up, err
}

// endpoint returns where under a base URL a model is asked, and with which header. Only an export knows that.
func (up *upstream) endpoint(ctx context.Context, base, model string, stream bool) (*url.URL, http.Header, error) {
	chat := history.New(memory.New()).NewConversation()
	if _, err := chat.Append(ctx, placeholder); err != nil {
		return nil, nil, err
	}
	exported, err := chat.Export(ctx, up.Format, history.ExportOptions{Model: model, Stream: stream})
	if err != nil {
		return nil, nil, err
	}
	address, header, err := exported.Endpoint(base, up.key)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := url.Parse(address)
	return parsed, header, err
}

const maxModelName = 512

// upstreamFor returns the first upstream that takes a model.
func (c *apiCall) upstreamFor(model string) (*upstream, error) {
	if len(c.upstreams) == 0 {
		return nil, errorf(http.StatusBadRequest, "no_upstream", "this server only stores: start it with --to and --url, or with upstreams in --config")
	}
	// Some formats have the model in their URL, which a client must not steer.
	if len(model) > maxModelName || slices.Contains(strings.Split(model, "/"), "..") {
		return nil, invalid("model", "%.200q cannot be the name of a model", model)
	}
	i := slices.IndexFunc(c.upstreams, func(up *upstream) bool { return up.models.MatchString(model) })
	if i < 0 {
		e := invalid("model", "no upstream takes the model %.200q", model)
		e.Code = "model_not_found"
		return nil, e
	}
	c.note("model", model)
	c.note("format", string(c.upstreams[i].Format))
	return c.upstreams[i], nil
}

// waitToSend returns once a request may be exported. sent may be called more than once.
func (up *upstream) waitToSend(ctx context.Context) (sent func(), err error) {
	select {
	case up.sending <- struct{}{}:
		return sync.OnceFunc(func() { <-up.sending }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (up *upstream) isNative() bool { return up.Format == provider.OpenAIResponses }

func (up *upstream) lacks(param, what string) error {
	e := unsupported(param, what)
	e.Message += fmt.Sprintf(" by this model's upstream, which speaks %s", up.Format)
	return e
}

// withoutKey masks the upstream's key, which its errors may quote.
func (up *upstream) withoutKey(text string) string {
	if up.key == "" {
		return text
	}
	return strings.ReplaceAll(text, up.key, "[key]")
}
