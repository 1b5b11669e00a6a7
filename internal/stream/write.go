package stream

import (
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
	if response.Kind() != jsonx.Object {
		return fmt.Errorf("cannot write a stream: the response is %s, not an object", response.Kind())
	}
	out := &Writer{w: w}
	p.Write(out, response)
	return out.err
}

// Writer writes events until one fails.
type Writer struct {
	w   io.Writer
	err error
}

func (w *Writer) write(event []byte) {
	if w.err == nil {
		_, w.err = w.w.Write(event)
	}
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
