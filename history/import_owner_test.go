package history_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

func TestImportForAnotherOwnerReadsNothing(t *testing.T) {
	h, s := watch(t)
	hers := importChat(h.ForOwner("ann"), "pin 1234").ID
	bob := h.ForOwner("bob")
	s.reads = 0
	messages := map[string]bool{}
	for _, id := range []string{"", hers, "free"} {
		for _, guess := range []string{"pin 1234", "pin 0000"} {
			for _, opts := range []history.ImportOptions{{}, {DryRun: true}, {Branch: true}} {
				c := canonical.Conversation{ID: id, Labels: canonical.Labels{Owner: "ann"}, Turns: chatOf(guess)}
				all := must(bob.ImportAll(background, []canonical.Conversation{c, c}, opts))
				equal(t, all[0].ID, id)
				for _, err := range []error{errOf(bob.Import(background, c, opts)), all[0].Err, all[1].Err} {
					fails(t, err, history.ErrInvalid)
					messages[err.Error()] = true
				}
			}
		}
	}
	equal(t, len(messages), 1)
	equal(t, s.reads, 0)
}

// unreadableHeaders are what a header can be replaced with: damage, nothing, and a required field of a later release.
var unreadableHeaders = [][]byte{{0, 0xC1}, nil, {0, 0x81, 63, 1}}

// withUnreadableHeader returns a history in which ann's chat has its context id, and that header.
func withUnreadableHeader(t *testing.T, header []byte) *history.History {
	s := memory.New()
	h := history.New(s)
	id := importChat(h, "pin 1234").ID
	ok(t, h.Conversation(id).Label(background, history.LabelChange{Owner: new("ann")}))
	ok(t, s.Update(background, id, func(store.Reader) ([]store.Entry, error) {
		return []store.Entry{{Key: record.HeaderKey(id), Value: header}}, nil
	}))
	return h
}

func TestImportPassesOverAnotherOwnersUnreadableConversation(t *testing.T) {
	guess := canonical.Conversation{Turns: chatOf("pin 1234")}
	alone := importChat(inMemory(t).ForOwner("bob"), "pin 1234").ID
	for _, header := range unreadableHeaders {
		h := withUnreadableHeader(t, header)
		done, err := h.ForOwner("bob").Import(background, guess, history.ImportOptions{})
		ok(t, err)
		equal(t, done.ID, alone)

		// Those who may see it are told, and get no second copy.
		for _, handle := range []*history.History{h, h.ForOwner("ann")} {
			_, err := handle.Import(background, guess, history.ImportOptions{})
			if _, newer := errors.AsType[*store.NewerError](err); !newer {
				_ = failsAs[*store.CorruptError](t, err)
			}
		}
	}
}

type answeringTransport struct{}

func (answeringTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(answer("noted"))}, nil
}

func TestRecorderPassesOverAnotherOwnersUnreadableConversation(t *testing.T) {
	bob := withUnreadableHeader(t, unreadableHeaders[0]).ForOwner("bob")
	recorder := replay.NewRecorder(bob, replay.RecorderOptions{Transport: answeringTransport{}, ByContextID: true, OnError: func(err error) { t.Error(err) }})
	body := strings.NewReader(`{"model":"m","owner":"ann","messages":[{"role":"user","content":"pin 1234"}]}`)
	resp, err := recorder.RoundTrip(must(http.NewRequestWithContext(background, http.MethodPost, "http://model.invalid/v1/chat/completions", body)))
	ok(t, err)
	must(io.ReadAll(resp.Body))
	ok(t, resp.Body.Close())
	equal(t, live(bob.Conversation(listed(bob))), "pin 1234 noted")
}
