package aisdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// A Post is a request from useChat.
type Post struct {
	// ChatID is the chat's id in useChat. The browser chose it, so look it up among one owner's conversations.
	ChatID string

	last   postedMessage
	before postedMessage // zero if there is only one
}

// ReadPost reads the body that the SDK's DefaultChatTransport sends. Only its last two messages count,
// so a transport may send just those. It reads all of body: limit that with [net/http.MaxBytesReader].
// A body that is not understood is [history.ErrInvalid].
func ReadPost(body io.Reader) (*Post, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, fmt.Errorf("reading the post: %w", err)
	}
	var posted struct {
		ID       string          `json:"id"`
		Messages []postedMessage `json:"messages"`
	}
	if err := json.Unmarshal(data, &posted); err != nil {
		return nil, fmt.Errorf("%w: the post: %w", history.ErrInvalid, err)
	}
	n := len(posted.Messages)
	if n == 0 {
		return nil, fmt.Errorf("%w: the post has no messages", history.ErrInvalid)
	}
	p := &Post{ChatID: posted.ID, last: posted.Messages[n-1]}
	if n > 1 {
		p.before = posted.Messages[n-2]
	}
	switch {
	case p.last.ID == "":
		return nil, fmt.Errorf("%w: the last message has no id", history.ErrInvalid)
	case p.last.Role != canonical.RoleUser && p.last.Role != canonical.RoleAssistant:
		return nil, fmt.Errorf("%w: the last message has the role %.40q, not user or assistant", history.ErrInvalid, p.last.Role)
	}
	return p, nil
}

// StoreOptions are the choices of [Post.Store].
type StoreOptions struct {
	// BrowserTools names the tools that run in the browser. It may not give the output of any other.
	BrowserTools []string
}

// Store stores what is new in the post, and leaves the conversation's head where the answer is to follow.
//
// A new message is appended. An edited one begins a branch, and one that is stored already becomes the head
// again, which is how useChat regenerates and retries. The outputs of the browser's tools answer their calls.
// No turn is lost. A post that makes no sense for this conversation is [history.ErrInvalid], and changes nothing.
func (p *Post) Store(ctx context.Context, chat *history.Conversation, opts StoreOptions) error {
	if p.last.Role == canonical.RoleAssistant {
		return p.storeOutputs(ctx, chat, opts)
	}
	turn, err := p.last.userTurn(ctx, chat)
	if err != nil {
		return err
	}
	first, err := chat.TurnByKey(ctx, p.last.ID)
	if errors.Is(err, history.ErrNotFound) {
		return p.storeNew(ctx, chat, turn, opts)
	}
	if err != nil {
		return err
	}
	return storeAgain(ctx, chat, turn, first)
}

func (p *Post) storeOutputs(ctx context.Context, chat *history.Conversation, opts StoreOptions) error {
	list, err := loadLastAnswer(ctx, chat)
	if err != nil {
		return err
	}
	answer := list.lastAnswer()
	if answer == nil || answer.id != p.last.ID {
		return fmt.Errorf("%w: the message %.80q is not the last that is stored; regenerate it, or reload", history.ErrInvalid, p.last.ID)
	}
	results, err := p.last.results(ctx, chat, opts)
	if err != nil || len(results) == 0 {
		return err
	}
	_, err = chat.Append(ctx, results...)
	return err
}

// storeNew also stores the outputs that the browser has added to the answer before, but has not sent yet.
func (p *Post) storeNew(ctx context.Context, chat *history.Conversation, turn canonical.Turn, opts StoreOptions) error {
	results, err := p.before.results(ctx, chat, opts)
	if err != nil {
		return err
	}
	turn.Key = p.last.ID
	_, err = chat.Append(ctx, append(results, turn)...)
	return err
}

// storeAgain is for a message whose id is stored. first is its first version.
func storeAgain(ctx context.Context, chat *history.Conversation, turn, first canonical.Turn) error {
	if !isUserMessage(&first) {
		return fmt.Errorf("%w: the id %.80q is not that of a user's message", history.ErrInvalid, first.Key)
	}
	current, err := currentVersion(ctx, chat, first)
	if err != nil {
		return err
	}
	if looksAlike(current, turn) {
		return moveHead(ctx, chat, current.Seq)
	}
	// Results that share the turn are shown with their calls, so the edit is not about them.
	results := slices.DeleteFunc(current.Blocks, func(b canonical.Block) bool { return b.Kind != canonical.KindResult })
	turn.Blocks = append(results, turn.Blocks...)
	turn.Metadata = map[string]string{idKey: first.Key}
	_, err = chat.AppendWith(ctx, history.AppendOptions{Replace: current.Seq}, turn)
	return err
}

// currentVersion returns the version of a message that is on the live branch, or else the first.
func currentVersion(ctx context.Context, chat *history.Conversation, first canonical.Turn) (canonical.Turn, error) {
	versions, err := chat.Siblings(ctx, first.Seq)
	if err != nil {
		return first, err
	}
	for _, version := range versions {
		if version.Live && version.Turn.Metadata[idKey] == first.Key {
			return chat.Turn(ctx, version.Turn.Seq)
		}
	}
	return first, nil
}

// looksAlike reports whether a browser shows two user turns alike.
func looksAlike(a, b canonical.Turn) bool {
	c := newConverter(Options{})
	partsA, _ := c.convert(&a)
	partsB, _ := c.convert(&b)
	return slices.EqualFunc(partsA, partsB, func(p, q *part) bool { return p.file == q.file && p.text() == q.text() })
}

// moveHead rewinds only if it must, since that discards derived state.
func moveHead(ctx context.Context, chat *history.Conversation, seq int) error {
	info, err := chat.Info(ctx)
	if err != nil || info.Head.Seq == seq {
		return err
	}
	return chat.Rewind(ctx, seq)
}
