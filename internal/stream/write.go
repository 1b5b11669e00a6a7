package stream

import (
	"bytes"
	"fmt"
	"io"

	"github.com/histstore/histstore/internal/jsonx"
)

// The content types of streams.
const (
	ServerSentEvents = "text/event-stream"
	JSONLines        = "application/x-ndjson"
	Frames           = "application/vnd.amazon.eventstream"
)

// Write sends a response as the stream that its provider would have sent, with one
// call of w.Write for each event. It keeps the first choice only.
func Write(w io.Writer, p *Protocol, response *jsonx.Value) error {
	return (&Writer{w: w}).send(p, response)
}

// WriteCut is [Write] for an answer that broke off: the stream stops after its last content.
func WriteCut(w io.Writer, p *Protocol, response *jsonx.Value) error {
	return (&Writer{w: w, cut: true}).send(p, response)
}

func (w *Writer) send(p *Protocol, response *jsonx.Value) error {
	if response.Kind() != jsonx.Object {
		return fmt.Errorf("cannot write a stream: the response is %s, not an object", response.Kind())
	}
	p.Write(w, response)
	return w.err
}

// AsOpenList returns server-sent events that have no names as the start of a JSON array.
func AsOpenList(events []byte) []byte {
	list := []byte("[")
	for line := range bytes.Lines(events) {
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			list = append(append(list, data...), ',')
		}
	}
	return bytes.TrimSuffix(list, []byte(","))
}

// Writer writes events until one fails.
type Writer struct {
	w   io.Writer
	err error

	cut   bool
	begun bool
	held  [][]byte // the events of a cut stream since its last content
}

func (w *Writer) write(event []byte) {
	w.held = append(w.held, event)
	if !w.cut || !w.begun {
		w.Arrived()
	}
}

// Arrived says that the event just written has content. A cut stream ends with the last of those, or with its first event.
func (w *Writer) Arrived() {
	for _, event := range w.held {
		if w.err == nil {
			_, w.err = w.w.Write(event)
		}
	}
	w.held = w.held[:0]
	w.begun = true
}

// IsCut reports whether the stream is to break off.
func (w *Writer) IsCut() bool { return w.cut }

// NoArgumentsYet stands for the arguments of a call that was cut off before they began.
const NoArgumentsYet = `{"raw_arguments":""}`

// Arguments returns a call's arguments as a string. In a cut stream, it takes
// unfinished ones out of the object that an export has put around them.
func (w *Writer) Arguments(v *jsonx.Value) *jsonx.Value {
	if v.Missing() {
		return v
	}
	text := v.Literal()
	if !w.cut {
		return jsonx.Text(text)
	}
	object, _ := jsonx.ParseString(text) // nil if they are unfinished
	if raw := object.Get("raw_arguments"); raw.Kind() == jsonx.String && len(object.Members()) == 1 {
		text = raw.Str()
	}
	return jsonx.Text(text)
}

// Data writes a server-sent event with no name.
func (w *Writer) Data(n *Node) { w.write(append(n.append([]byte("data: ")), "\n\n"...)) }

// Done writes the server-sent event [DoneMark].
func (w *Writer) Done() { w.write([]byte("data: " + DoneMark + "\n\n")) }

// Named writes a server-sent event with a name.
func (w *Writer) Named(name string, n *Node) {
	w.write(append(n.append([]byte("event: "+name+"\ndata: ")), "\n\n"...))
}

// Typed is [Writer.Named] for an event that repeats its name as its first member, "type".
func (w *Writer) Typed(name string, n *Node) {
	event := Object().With("type", jsonx.Text(name))
	for _, member := range n.names {
		event.WithNode(member, n.At(member))
	}
	w.Named(name, event)
}

// Line writes a line of JSON.
func (w *Writer) Line(n *Node) { w.write(append(n.append(nil), '\n')) }

// Frame writes a binary event frame.
func (w *Writer) Frame(name string, n *Node) { w.write(newFrame(name, n.append(nil))) }

// Object returns an empty object, to build an event from.
func Object() *Node { return NodeOf(EmptyObject) }

// ListOf returns a list of one item.
func ListOf(item *Node) *Node { return &Node{kind: jsonx.Array, items: []*Node{item}} }

// With sets a member of n, and returns n. nil removes the member.
func (n *Node) With(name string, v *jsonx.Value) *Node { return n.WithNode(name, NodeOf(v)) }

// WithNode is [Node.With] for a node.
func (n *Node) WithNode(name string, member *Node) *Node {
	*n.At(name) = *member
	return n
}

// Reset is [Node.With], but only if n has that member.
func (n *Node) Reset(name string, v *jsonx.Value) *Node {
	if n.Has(name) {
		n.With(name, v)
	}
	return n
}
