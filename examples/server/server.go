package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/openai/openai-go/v3"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

type server struct {
	history *history.History
	client  openai.Client
	model   string
}

// The client picks a new chat's id, such as a UUID, so that the first POST is safe to retry too.
func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /chats", route(s.history, list))
	mux.Handle("GET /chats/{id}", route(s.history, show))
	mux.Handle("DELETE /chats/{id}", route(s.history, remove))
	mux.Handle("POST /chats/{id}/messages", route(s.history, s.post))
	mux.Handle("POST /chats/{id}/messages/{seq}/regenerate", route(s.history, s.regenerate))
	return mux
}

type message struct {
	Seq  int            `json:"seq"`
	Role canonical.Role `json:"role"`
	Text string         `json:"text"`
}

func messageOf(t canonical.Turn) *message { return &message{t.Seq, t.Role, t.Text()} }

func list(h *history.History, r *http.Request) (history.Page, error) {
	return h.List(r.Context(), history.ListOptions{Cursor: r.FormValue("cursor")})
}

func show(h *history.History, r *http.Request) (messages []*message, _ error) {
	for turn, err := range h.Conversation(r.PathValue("id")).Turns(r.Context(), history.TurnsOptions{}) {
		if err != nil {
			return nil, err
		}
		messages = append(messages, messageOf(turn))
	}
	return messages, nil
}

func remove(h *history.History, r *http.Request) (struct{}, error) {
	return struct{}{}, h.Conversation(r.PathValue("id")).Delete(r.Context())
}

// post stores a question and returns its answer. However often it
// is sent with one Idempotency-Key, each of the two is stored once.
func (s *server) post(h *history.History, r *http.Request) (*message, error) {
	ctx := r.Context()
	chat := h.Conversation(r.PathValue("id"))
	key := r.Header.Get("Idempotency-Key")
	var in message
	if json.NewDecoder(r.Body).Decode(&in) != nil || in.Text == "" || key == "" {
		return nil, fmt.Errorf(`%w: send an Idempotency-Key and {"text": ...}`, history.ErrInvalid)
	}
	question := canonical.User(in.Text)
	question.Key = "question/" + key
	asked, err := chat.AppendWith(ctx, history.AppendOptions{Labels: canonical.Labels{Title: fmt.Sprintf("%.40s", in.Text)}}, question)
	if err != nil {
		return nil, err
	}
	if asked.Head.Seq != asked.Turns[0].Seq { // a retry, and something follows the question already
		return find(ctx, chat, "answer/"+key)
	}
	answer, err := s.answer(ctx, chat, "answer/"+key, history.ExportOptions{Model: s.model, System: "Be brief.", Budget: 100_000})
	if errors.Is(err, history.ErrKeyReused) { // a retry overtook this request
		return find(ctx, chat, "answer/"+key)
	}
	return answer, err
}

// find returns the answer that an earlier try stored.
func find(ctx context.Context, chat *history.Conversation, key string) (*message, error) {
	turn, err := chat.TurnByKey(ctx, key)
	if errors.Is(err, history.ErrNotFound) {
		return nil, errStale
	}
	return messageOf(turn), err
}

// regenerate returns all versions of an answer, the new one last. If the model fails, the old one stays.
func (s *server) regenerate(h *history.History, r *http.Request) ([]*message, error) {
	ctx := r.Context()
	chat := h.Conversation(r.PathValue("id"))
	seq, _ := strconv.Atoi(r.PathValue("seq")) // zero is no turn
	old, err := chat.Turn(ctx, seq)
	if err != nil {
		return nil, err
	}
	if old.Role != canonical.RoleAssistant {
		return nil, fmt.Errorf("%w: message %d is no answer", history.ErrInvalid, seq)
	}
	if _, err := s.answer(ctx, chat, "", history.ExportOptions{Repeat: seq}); err != nil {
		return nil, err
	}
	siblings, err := chat.Siblings(ctx, seq)
	var versions []*message
	for _, sibling := range siblings {
		versions = append(versions, messageOf(sibling.Turn))
	}
	return versions, err
}

func (s *server) answer(ctx context.Context, chat *history.Conversation, key string, opts history.ExportOptions) (*message, error) {
	req, err := chat.Export(ctx, provider.OpenAIChat, opts)
	if err != nil {
		return nil, err
	}
	var resp *http.Response
	if err := s.client.Post(ctx, "chat/completions", req.Body, &resp); err != nil {
		return nil, fmt.Errorf("%w: %w", errModel, err)
	}
	defer func() { _ = resp.Body.Close() }()
	done, err := chat.AppendResponseWith(ctx, req, resp.Body, history.ResponseOptions{Key: key})
	if err != nil {
		return nil, err
	}
	return messageOf(done.Turns[0]), nil
}
