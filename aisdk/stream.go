package aisdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/histstore/histstore/provider"
)

// A chunk is a UIMessageChunk.
type chunk struct {
	Type           string  `json:"type"`
	MessageID      string  `json:"messageId,omitzero"`
	ID             string  `json:"id,omitzero"` // of a text or reasoning
	Delta          string  `json:"delta,omitzero"`
	ToolName       *string `json:"toolName,omitzero"`
	InputTextDelta string  `json:"inputTextDelta,omitzero"`
	FinishReason   string  `json:"finishReason,omitzero"`
	file
	call
}

// A stream sends chunks as server-sent events, each at once. After an error it sends no more.
type stream struct {
	w   http.ResponseWriter
	err error
}

func openStream(w http.ResponseWriter) *stream {
	header := w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Vercel-AI-UI-Message-Stream", "v1")
	header.Set("X-Accel-Buffering", "no") // or nginx would hold the chunks back
	w.WriteHeader(http.StatusOK)
	s := &stream{w: w}
	s.flush()
	return s
}

func (s *stream) send(c chunk) {
	if s.err != nil {
		return
	}
	data, err := json.Marshal(c)
	s.err = err
	s.write(data)
}

func (s *stream) write(data []byte) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.w, "data: %s\n\n", data)
		s.flush()
	}
}

// flush lets a ResponseWriter that cannot flush pass, as the message still arrives whole.
func (s *stream) flush() {
	err := http.NewResponseController(s.w).Flush()
	if s.err == nil && !errors.Is(err, http.ErrNotSupported) {
		s.err = err
	}
}

// sendResult sends the result that a call's part holds.
func (s *stream) sendResult(p *part) {
	c := chunk{Type: "tool-output-available", call: p.call}
	c.Input = nil
	if p.State == stateFailed {
		c.Type = "tool-output-error"
	}
	s.send(c)
}

// finishReason returns the SDK's word for why an answer ended.
func finishReason(reason provider.StopReason) string {
	switch reason {
	case provider.StopDone:
		return "stop"
	case provider.StopCalls:
		return "tool-calls"
	case provider.StopLength:
		return "length"
	case provider.StopRefused:
		return "content-filter"
	case provider.StopCut:
		return "error"
	default:
		return "other"
	}
}
