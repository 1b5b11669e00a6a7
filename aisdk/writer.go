package aisdk

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// A Writer streams one assistant message, of any number of steps, as the SDK's UI message stream.
//
// For each answer, store it with the options of [Writer.Step]. Give every turn that is stored
// to [Writer.Add], and end with [Writer.Close] or [Writer.Fail]. It is safe for concurrent use.
type Writer struct {
	mu        sync.Mutex
	stream    *stream
	converter converter

	messageID string // empty until it is known
	started   bool   // the message's start was sent
	step      *step  // the answer that is not stored yet, if any
	stop      provider.StopReason
	closed    bool
}

// NewWriter begins the response. If the conversation ends with an assistant's message, as it does after
// a tool has run in the browser, the stream continues that. With an error, nothing was written to w.
func NewWriter(ctx context.Context, w http.ResponseWriter, chat *history.Conversation, opts Options) (*Writer, error) {
	list, err := loadLastAnswer(ctx, chat)
	if err != nil {
		return nil, err
	}
	out := &Writer{stream: openStream(w), converter: list.converter}
	out.converter.Options = opts
	if answer := list.lastAnswer(); answer != nil {
		out.messageID = answer.id
	}
	return out, nil
}

// loadLastAnswer returns what follows the user's last message, which is one message or none.
func loadLastAnswer(ctx context.Context, chat *history.Conversation) (*messageList, error) {
	var turns []canonical.Turn
	for t, err := range chat.Turns(ctx, history.TurnsOptions{Reverse: true, SkipAttachments: true}) {
		if err != nil {
			return nil, err
		}
		if isUserMessage(&t) {
			break
		}
		turns = append(turns, t)
	}
	list := newMessageList(Options{})
	for _, t := range slices.Backward(turns) {
		list.add(&t)
	}
	return list, nil
}

// Step returns the options for storing the next answer, which is in that format. Their OnEvent
// streams it, and the ids that the browser sees follow from their Key, so keep both.
//
// If the last step's answer was not added, this one takes its place: that is how to retry.
func (w *Writer) Step(format provider.Format) history.ResponseOptions {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.step == nil {
		w.step = &step{stream: w.stream, key: uuid.NewString()}
	}
	w.step.format = format
	if !w.closed {
		w.step.reset()
	}
	return history.ResponseOptions{Key: w.step.key, OnEvent: w.onEvent}
}

func (w *Writer) onEvent(e provider.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	isHidden := e.Block == canonical.KindReasoning && w.converter.HideReasoning
	if w.closed || w.step == nil || isHidden {
		return
	}
	if showsPart(e) {
		w.beginStep(w.step.key)
	}
	w.step.forward(e)
}

// beginStep waits until there is something to show, so that an early error leaves no empty message.
func (w *Writer) beginStep(key string) {
	if w.messageID == "" {
		w.messageID = key
	}
	w.begin()
	if !w.step.begun {
		w.step.begun = true
		w.stream.send(chunk{Type: "start-step"})
	}
}

func (w *Writer) begin() {
	if !w.started {
		w.started = true
		w.stream.send(chunk{Type: "start", MessageID: w.messageID})
	}
}

// Add sends turns as an append has returned them. An answer completes its step, with whatever
// its events lacked, and a result goes to its call. It ignores turns that were not stored,
// and what is no part of this message, such as a summary or a user's text.
func (w *Writer) Add(turns ...canonical.Turn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range turns {
		if t.Seq != 0 && !w.closed {
			w.add(&t)
		}
	}
}

func (w *Writer) add(t *canonical.Turn) {
	parts, answered := w.converter.convert(t)
	if isStep(t) {
		if w.step == nil {
			w.step = &step{stream: w.stream}
		}
		w.beginStep(messageID(t))
		w.step.complete(t.Key, parts)
		w.step = nil
		w.stop = provider.StopReasonOf(*t)
	}
	for _, p := range answered {
		w.begin()
		w.stream.sendResult(p)
	}
}

// Close ends the stream, with the reason why the last answer stopped. It returns the first error
// in writing, as when the browser has left. Once the stream has ended, nothing more is sent.
func (w *Writer) Close() error { return w.end(nil) }

// Fail is [Writer.Close] with an error, which useChat gives to the page. Word the message
// for users: a provider's error can quote the system prompt, or part of a key.
func (w *Writer) Fail(message string) error { return w.end(&message) }

func (w *Writer) end(errorText *string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return w.stream.err
	}
	w.closed = true
	if w.step != nil { // its answer was not stored
		w.stop = provider.StopCut
		if w.step.discarded {
			w.step.reset()
		}
	}
	if errorText != nil {
		w.stop = provider.StopCut
		w.stream.send(chunk{Type: "error", call: call{ErrorText: errorText}})
	}
	w.stream.send(chunk{Type: "finish", FinishReason: finishReason(w.stop)})
	w.stream.write([]byte("[DONE]"))
	return w.stream.err
}
