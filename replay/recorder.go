package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/provider"
)

// RecorderOptions are the choices of [NewRecorder].
type RecorderOptions struct {
	// Transport makes the calls. Nil means [http.DefaultTransport].
	Transport http.RoundTripper
	// ByContextID files a request that has no id from [WithConversation] by how it starts:
	// see [history.History.Import]. Otherwise such a request is passed on, and not stored.
	ByContextID bool
	// OnError is told of what could not be recorded, maybe concurrently. Nil means a warning in [slog].
	OnError func(error)
}

// Recorder is an [http.RoundTripper] that stores the conversations that pass
// through it. It changes neither request nor response, stores no header, and never
// fails a call. It is safe for concurrent use.
//
// A request's new turns and its answer are stored in one commit, by the time the app
// has read the answer's last event or byte, or has closed it. If the call fails, the
// request is stored alone.
type Recorder struct {
	h    *history.History
	opts RecorderOptions
}

// NewRecorder returns a recorder that stores in h.
func NewRecorder(h *history.History, opts RecorderOptions) *Recorder {
	if opts.OnError == nil {
		opts.OnError = func(err error) { slog.Warn("histstore recorder", "error", err) }
	}
	return &Recorder{h, opts}
}

type conversationKey struct{}

// WithConversation returns a context whose requests a [Recorder] files under id. One
// that differs from what is stored there, as an edit or a second try does, begins a branch.
// A window of what is stored does not, nor does the same history in another format.
func WithConversation(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, conversationKey{}, id)
}

func conversationIn(ctx context.Context) string {
	id, _ := ctx.Value(conversationKey{}).(string)
	return id
}

const (
	maxRecorded  = 256 << 20        // bytes of a request; a larger one is only passed on
	storeTimeout = 30 * time.Second // how long a stalled database may hold up the app
)

// RoundTrip passes a request on, and its response back as it arrives.
func (r *Recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	next := r.opts.Transport
	if next == nil {
		next = http.DefaultTransport
	}
	id := conversationIn(req.Context())
	e := endpointAt(req.URL)
	isCall := e.format != nil && req.Method == http.MethodPost && req.Body != nil
	wanted := id != "" || r.opts.ByContextID
	if !isCall || !wanted {
		return next.RoundTrip(req)
	}
	x := &exchange{Recorder: r, ctx: context.WithoutCancel(req.Context()), id: id, endpoint: e}
	sent, err := io.ReadAll(io.LimitReader(req.Body, maxRecorded+1))
	if err != nil {
		_ = req.Body.Close()
		return nil, err // the transport would have met it too
	}
	passed := req.WithContext(req.Context()) // a copy: a RoundTripper must not change its request
	passed.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(sent), req.Body), req.Body}

	if !x.try(func() error { return x.readRequest(sent, req.Header) }) {
		return next.RoundTrip(passed)
	}
	resp, err := next.RoundTrip(passed)
	if err != nil || resp.StatusCode/100 != 2 || resp.Body == nil {
		x.try(x.store)
		return resp, err
	}
	encoding := resp.Header.Get("Content-Encoding")
	resp.Body = newTap(req.Context(), resp.Body, func(body io.Reader) {
		x.try(func() error { return x.readAnswer(body, encoding) })
		x.try(x.store)
	})
	return resp, nil
}

// An exchange is one request, and its answer once there is one.
type exchange struct {
	*Recorder
	ctx      context.Context // outlives the call: what was paid for is stored even if the app gives up
	id       string
	endpoint endpoint
	request  []canonical.Turn
	answer   []canonical.Turn // one turn, or none
}

// try reports whether fn succeeded, and tells OnError if not. The URL stays out of it, as it may hold a key.
func (x *exchange) try(fn func() error) bool {
	err := func() (err error) {
		defer func() {
			if v := recover(); v != nil {
				err = fmt.Errorf("panic: %v", v)
			}
		}()
		return fn()
	}()
	if err != nil {
		x.opts.OnError(fmt.Errorf("record a call to %s in conversation %q: %w", x.endpoint.format.Name, cmp.Or(x.id, canonical.ContextID(x.request)), err))
	}
	return err == nil
}

func (x *exchange) readRequest(sent []byte, header http.Header) error {
	data, err := readBody(bytes.NewReader(sent), header, maxRecorded)
	if err == nil {
		data, err = forStorage(x.endpoint.format, data)
	}
	if err == nil {
		x.request, err = x.endpoint.decode(data)
	}
	if err != nil {
		return fmt.Errorf("the request: %w", err)
	}
	return nil
}

// readAnswer reads the answer, or as much of it as arrived.
func (x *exchange) readAnswer(body io.Reader, encoding string) error {
	var answer canonical.Turn
	format := provider.Format(x.endpoint.format.Name)
	body, err := decompress(body, encoding)
	if err == nil {
		answer, err = provider.DecodeResponse(format, body, nil)
	}
	if answer.Role != "" {
		// The request's earlier turns may be stored with other tools, so the answer carries its own.
		answer.Setup = x.request[0].Setup
		answer.Request = &canonical.Request{Format: string(format), Model: answer.Setup.Models[string(format)]}
		answer.Origin.Model = cmp.Or(answer.Origin.Model, answer.Request.Model)
		answer.Imported = true // the app knows its calls by their raw ids
		x.answer = []canonical.Turn{answer}
	}
	// The app sees a provider's refusal itself. A proxy's page under a status of success is a fault to report.
	_, refused := errors.AsType[*provider.Error](err)
	if err == nil || refused && !errors.Is(err, stream.ErrNotJSON) {
		return nil
	}
	return fmt.Errorf("the answer: %w", err)
}
