package migrations

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/provider"
)

// documents reads a file in which each value is a whole conversation.
type documents struct{ *input }

func (d documents) add(v textfile.Value) error {
	doc, err := v.Parse()
	if err != nil {
		return d.damaged(v, err)
	}
	d.addParsed(v, doc)
	return nil
}

func (d documents) addParsed(v textfile.Value, doc *jsonx.Value) {
	c, err := d.read(v, doc)
	if err != nil {
		d.fail(v.Line, err)
	} else if len(c.Turns) > 0 || stored.IsEmptyDump(&c.Conversation) {
		d.yield(c)
	}
}

func (d documents) damaged(v textfile.Value, cause error) error {
	d.fail(v.Line, cause)
	return nil
}

func (documents) finish() error { return nil }

// isDocument reports whether v is a whole conversation, whether or not it can be read.
func isDocument(v *jsonx.Value) bool {
	if sourceOfDocument(v) != nil {
		return true
	}
	return !isRow(v) && (messagesOf(v) != nil || v.Get("histstore") != nil)
}

// read reads v, whose parsed form is doc. A conversation with no messages has no turns.
func (d documents) read(v textfile.Value, doc *jsonx.Value) (found, error) {
	if s := sourceOfDocument(doc); s != nil {
		return d.readOwn(s, v, doc)
	}
	list := messagesOf(doc)
	if list != nil && (list.Name == "history" || d.readerOf(list.Items()) != nil) {
		return d.readList(v, doc, list)
	}
	c, err := d.readWire(v)
	if err != nil && isRow(doc) {
		err = errors.New("this is one message, where the lines before it hold whole conversations")
	}
	return c, err
}

// readOwn reads a document in a source's own shape.
func (d documents) readOwn(from *source, v textfile.Value, doc *jsonx.Value) (found, error) {
	if d.from != "" && d.from != from.name {
		return found{}, fmt.Errorf("this is not %s: it is a conversation of %s", d.from, from.name)
	}
	s := session{firstLine: v.Line}
	if err := from.readDocument(d.input, doc, &s); err != nil {
		return found{}, inConversation(s.ID, err)
	}
	if len(s.turns) == 0 {
		d.skip("empty history")
		return found{}, nil
	}
	s.Turns = s.turns
	s.Head = s.head
	s.Source = from.name
	return found{Conversation: s.Conversation, line: v.Line, size: len(v.Text), branch: s.ID != "" && !from.fixed}, nil
}

// inConversation names the conversation that an error is about, if it has an id.
func inConversation(id string, err error) error {
	if id == "" {
		return err
	}
	if placed, ok := errors.AsType[*textfile.Error](err); ok {
		return at(placed.Line, inConversation(id, placed.Err))
	}
	return fmt.Errorf("conversation %.80q: %w", id, err)
}

// readWire reads a request, a list of wire messages or the canonical format.
func (d documents) readWire(v textfile.Value) (found, error) {
	format := wireFormat(d.from)
	if format == "" && d.from != "" {
		return found{}, fmt.Errorf("this is not %s", d.from)
	}
	c, err := provider.Decode(format, jsonx.Bytes(v.Text))
	if err != nil {
		return found{}, err
	}
	if len(c.Turns) == 0 && !stored.IsEmptyDump(&c) {
		return found{}, errNoMessages
	}
	// A request's labels are among its settings. The canonical format, which alone
	// has seqs, keeps them apart.
	if len(c.Turns) == 0 || c.Turns[0].Seq != 0 {
		return found{Conversation: c, line: v.Line, size: len(v.Text)}, nil
	}
	c.Source = cmp.Or(c.Source, c.Turns[0].Origin.Format)
	if setup := c.Turns[0].Setup; setup != nil {
		settings, err := jsonx.Parse(setup.Settings)
		if err == nil && takeLabels(&c, settings) {
			setup.Settings = settings.Append(nil)
		}
	}
	return found{Conversation: c, line: v.Line, size: len(v.Text)}, nil
}

// readList reads the messages of a source, or wire messages that a tool has wrapped.
func (d documents) readList(v textfile.Value, doc, list *jsonx.Value) (found, error) {
	if list.Empty() {
		d.skip("empty history")
		return found{}, nil
	}
	messages := make([]message, len(list.Items()))
	for i, item := range list.Items() {
		messages[i] = message{Value: item, line: v.Line}
	}
	c := found{line: v.Line, size: len(v.Text)}
	var err error
	c.Turns, c.Source, err = d.turnsIn(messages)
	if err != nil {
		return c, err
	}
	takeLabels(&c.Conversation, doc)
	if c.Source == llxprt {
		persistedLLxprt(&c, doc)
	}
	return c, nil
}

// messagesOf returns the history that a document holds, or nil.
func messagesOf(doc *jsonx.Value) *jsonx.Value {
	if doc.Kind() != jsonx.Array {
		if list := doc.Any("messages", "contents"); list != nil {
			return list
		}
		doc = doc.Any("history", "input")
	}
	isEmptyHistory := doc.Kind() == jsonx.Array && doc.Empty() && doc.Name == "history"
	if isEmptyHistory || isMessage(doc.First()) {
		return doc
	}
	return nil
}

// takeLabels moves what names a conversation out of its document, so that it is
// never sent to a provider. It reports whether there was any.
func takeLabels(c *canonical.Conversation, doc *jsonx.Value) bool {
	before := len(doc.Members())
	ids := conversationColumns
	owners := ownerColumns
	if doc.Get("model") != nil { // some providers' requests have a session_id or a user_id
		ids = []string{"conversationid"}
		owners = []string{"owner"}
	}
	c.ID = takeColumn(doc, ids...).Str()
	if c.ID == "" {
		c.ID = takeColumn(doc, "id").Str()
	}
	c.Owner = takeColumn(doc, owners...).Str()
	c.Title = takeColumn(doc, "title").Str()
	return len(doc.Members()) != before
}
