package interop

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"

	"github.com/histstore/histstore/aisdk"
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// chatApp is a back end for useChat. docs/frontends.md quotes it.
type chatApp struct {
	open         func(r *http.Request, id string) *history.Conversation
	format       provider.Format
	export       history.ExportOptions
	baseURL, key string
	run          func(call canonical.Block) canonical.Turn
}

func (a *chatApp) load(w http.ResponseWriter, r *http.Request) {
	chat := a.open(r, r.PathValue("id"))
	messages, err := aisdk.Messages(chat.Turns(r.Context(), history.TurnsOptions{}), aisdk.Options{})
	if err != nil {
		refuseChat(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(messages)
}

func (a *chatApp) post(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	post, err := aisdk.ReadPost(http.MaxBytesReader(w, r.Body, 32<<20))
	if err != nil {
		refuseChat(w, err)
		return
	}
	chat := a.open(r, post.ChatID)
	err = post.Store(ctx, chat, aisdk.StoreOptions{BrowserTools: []string{"locate"}})
	if err != nil {
		refuseChat(w, err)
		return
	}
	out, err := aisdk.NewWriter(ctx, w, chat, aisdk.Options{})
	if err != nil {
		refuseChat(w, err)
		return
	}
	if err := a.loop(ctx, chat, out); err != nil {
		log.Print(err)
		_ = out.Fail("The model could not answer.")
		return
	}
	_ = out.Close()
}

func (a *chatApp) loop(ctx context.Context, chat *history.Conversation, out *aisdk.Writer) error {
	for range 20 {
		if err := a.ask(ctx, chat, out); err != nil {
			return err
		}
		calls, err := chat.Due(ctx)
		if err != nil || len(calls) == 0 {
			return err
		}
		waits := false
		for _, call := range calls {
			if call.Name == "locate" { // the browser runs it, and posts again
				waits = true
				continue
			}
			done, err := chat.Append(ctx, a.run(call))
			if err != nil {
				return err
			}
			out.Add(done.Turns...)
		}
		if waits {
			return nil
		}
	}
	return errors.New("too many steps")
}

func (a *chatApp) ask(ctx context.Context, chat *history.Conversation, out *aisdk.Writer) error {
	before, err := chat.Info(ctx)
	if err != nil {
		return err
	}
	req, err := chat.Export(ctx, a.format, a.export)
	if err != nil {
		return err
	}
	resp, err := a.send(ctx, req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	done, err := chat.AppendResponseWith(ctx, req, resp.Body, out.Step(a.format))
	if err != nil && len(done.Turns) > 0 {
		// Keep what the user saw of a stopped answer, unless they have written again since.
		done, _ = chat.AppendWith(context.WithoutCancel(ctx), history.AppendOptions{IfHead: &before.Head}, done.Turns...)
	}
	out.Add(done.Turns...)
	return err
}

func (a *chatApp) send(ctx context.Context, req *history.Request) (*http.Response, error) {
	url, header, err := req.Endpoint(a.baseURL, a.key)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(req.Body))
	if err != nil {
		return nil, err
	}
	post.Header = header
	return http.DefaultClient.Do(post)
}

func refuseChat(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, history.ErrInvalid):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, history.ErrNotFound):
		http.Error(w, "no such chat", http.StatusNotFound)
	default:
		log.Print(err)
		http.Error(w, "the chat cannot be read or stored", http.StatusInternalServerError)
	}
}
