package server

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// eventJSON is any event of a response's stream.
type eventJSON struct {
	Type     string        `json:"type"`
	Sequence int           `json:"sequence_number"`
	Response *responseJSON `json:"response,omitzero"`

	OutputIndex     *int           `json:"output_index,omitzero"`
	Item            *itemJSON      `json:"item,omitzero"`
	ItemID          string         `json:"item_id,omitzero"`
	ContentIndex    *int           `json:"content_index,omitzero"`
	SummaryIndex    *int           `json:"summary_index,omitzero"`
	Part            *partJSON      `json:"part,omitzero"`
	AnnotationIndex *int           `json:"annotation_index,omitzero"`
	Annotation      jsontext.Value `json:"annotation,omitzero"`

	Delta     string           `json:"delta,omitzero"`
	Text      *string          `json:"text,omitzero"`
	Logprobs  []jsontext.Value `json:"logprobs,omitzero"`
	Name      string           `json:"name,omitzero"`
	Arguments *string          `json:"arguments,omitzero"`
	Input     *string          `json:"input,omitzero"`

	// OpenAI documents an error's members here, and sends them under "error". Clients read either.
	Code    string     `json:"code,omitzero"`
	Message string     `json:"message,omitzero"`
	Error   *errorJSON `json:"error,omitzero"`
}

// An eventStream sends a response as server-sent events.
//
// It begins with the first item, so that until then an error is still a status, and a refused request can be tried
// again. No item is done before the answer is stored: only then is a call safe to run, and reasoning signed.
type eventStream struct {
	client   *apiCall
	response *response
	sequence int
	items    map[string]*openItem // by id
	arriving
}

// An openItem has been announced.
type openItem struct {
	itemJSON
	index     int
	parts     int // begun so far
	hasPieces bool
}

func newEventStream(c *apiCall, r *response) *eventStream {
	return &eventStream{client: c, response: r, items: map[string]*openItem{}, arriving: arriving{blocks: map[int]*openBlock{}, counts: itemCounts{}}}
}

func (s *eventStream) send(e eventJSON) {
	e.Sequence = s.sequence
	s.sequence++
	data, _ := marshal(e) // all that is raw in it was parsed before
	// A write fails only if the client has left, which also ends the call's context.
	_, _ = fmt.Fprintf(s.client.w, "event: %s\ndata: %s\n\n", e.Type, data)
}

func (s *eventStream) flush() {
	if s.sequence > 0 {
		_ = http.NewResponseController(s.client.w).Flush()
	}
}

func (s *eventStream) begin() {
	if s.sequence > 0 {
		return
	}
	s.client.w.Header().Set("Cache-Control", "no-cache")
	s.client.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	s.client.writeHeader(http.StatusOK, "text/event-stream")
	expected := *s.response
	expected.turn.Seq = 0
	begun := expected.json()
	s.send(eventJSON{Type: "response.created", Response: &begun})
	s.send(eventJSON{Type: "response.in_progress", Response: &begun})
}

// announce sends an item without its content.
func (s *eventStream) announce(it itemJSON) *openItem {
	s.begin()
	switch it.Type {
	case "message":
		it.Content = []partJSON{}
	case "reasoning":
		it.Summary = []partJSON{}
		it.EncryptedContent = ""
	case functionCall, customCall:
		it.setArguments("")
	}
	if it.Status != "" {
		it.Status = inProgress
	}
	open := &openItem{itemJSON: it, index: len(s.items)}
	s.items[it.ID] = open
	s.send(eventJSON{Type: "response.output_item.added", OutputIndex: &open.index, Item: &it})
	return open
}

func (it *openItem) event(name string) eventJSON {
	return eventJSON{Type: "response." + name, OutputIndex: &it.index, ItemID: it.ID}
}

// partEvent returns an event about a part of a message or of reasoning. step is "added" or "done".
func (it *openItem) partEvent(step string, index int, text string) eventJSON {
	if it.Type == "reasoning" {
		e := it.event("reasoning_summary_part." + step)
		e.SummaryIndex = &index
		e.Part = new(summaryPart(text))
		return e
	}
	e := it.event("content_part." + step)
	e.ContentIndex = &index
	e.Part = new(outputPart(text))
	return e
}

// textEvent returns an event about the text of such a part, or a call's arguments. step is "delta" or "done".
func (it *openItem) textEvent(step string, index int) eventJSON {
	switch it.Type {
	case functionCall:
		return it.event("function_call_arguments." + step)
	case customCall:
		return it.event("custom_tool_call_input." + step)
	case "reasoning":
		e := it.event("reasoning_summary_text." + step)
		e.SummaryIndex = &index
		return e
	default:
		e := it.event("output_text." + step)
		e.ContentIndex = &index
		e.Logprobs = []jsontext.Value{}
		return e
	}
}

func (s *eventStream) beginPart(it *openItem) (index int) {
	index = it.parts
	it.parts++
	s.send(it.partEvent("added", index, ""))
	return index
}

func (s *eventStream) sendPiece(it *openItem, part int, text string) {
	if text != "" {
		e := it.textEvent("delta", part)
		e.Delta = text
		it.hasPieces = true
		s.send(e)
	}
}

func (s *eventStream) endPart(it *openItem, index int, text string) {
	e := it.textEvent("done", index)
	e.Text = &text
	s.send(e)
	s.send(it.partEvent("done", index, text))
}

// finish sends what is left of the stored answer, and the last event. failure is nil if the answer came whole.
func (s *eventStream) finish(failure *apiError) {
	s.begin()
	final := s.response.json()
	for _, it := range final.Output {
		s.finishItem(it)
	}
	if failure != nil {
		e := failure.json()
		s.send(eventJSON{Type: "error", Code: failure.Code, Message: e.Message, Error: &e})
		final.Error = &failureJSON{failure.Code, e.Message}
	}
	if !s.response.isStored() {
		final.Status = failed
	}
	s.send(eventJSON{Type: "response." + final.Status, Response: &final})
}

func (s *eventStream) finishItem(it itemJSON) {
	arguments := cmp.Or(it.Arguments, it.Input)
	if arguments != nil && it.Status == incomplete {
		return // clients run the calls that are done
	}
	open := s.items[it.ID]
	if open == nil {
		open = s.sendWhole(it)
	}
	if arguments != nil {
		if !open.hasPieces {
			s.sendPiece(open, 0, *arguments)
		}
		e := open.textEvent("done", 0)
		e.Name = it.Name
		e.Arguments = it.Arguments
		e.Input = it.Input
		s.send(e)
	}
	for i, part := range it.Content[:min(len(it.Content), open.parts)] {
		for j, annotation := range part.Annotations {
			e := open.event("output_text.annotation.added")
			e.ContentIndex = &i
			e.AnnotationIndex = &j
			e.Annotation = annotation
			s.send(e)
		}
	}
	s.send(eventJSON{Type: "response.output_item.done", OutputIndex: &open.index, Item: &it})
}

// sendWhole announces an item that did not arrive in pieces, and sends its parts.
func (s *eventStream) sendWhole(it itemJSON) *openItem {
	open := s.announce(it)
	for _, part := range slices.Concat(it.Summary, it.Content) {
		index := s.beginPart(open)
		s.sendPiece(open, index, part.text())
		s.endPart(open, index, part.text())
	}
	return open
}
