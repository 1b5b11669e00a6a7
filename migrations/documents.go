package migrations

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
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
	if list != nil && isAnonymous(doc) {
		if err := d.checkOneChat(list.Items()); err != nil {
			return found{}, err
		}
	}
	if list != nil && (list.Name == "history" || d.readerOf(list.Items()) != nil) {
		return d.readList(v, doc, list)
	}
	isOneMessage := isRow(doc)
	c, err := d.readWire(v, doc)
	if err != nil && isOneMessage {
		err = errors.New("this is one message, where the lines before it hold whole conversations")
	}
	return c, err
}

// isAnonymous reports whether nothing says that a list, or a document around one, is one conversation.
func isAnonymous(doc *jsonx.Value) bool {
	return column(doc, "id", "title", "model") == nil && conversationOf(doc) == ""
}

// readOwn reads a document in a source's own shape.
func (d documents) readOwn(from *source, v textfile.Value, doc *jsonx.Value) (found, error) {
	if d.from != "" && d.from != from.name {
		return found{}, fmt.Errorf("this is not %s: it is a conversation of %s", d.from, from.name)
	}
	s := session{firstLine: v.Line}
	d.uncounted = len(v.Text) // its attachments add to it
	if err := from.readDocument(d.input, doc, &s); err != nil {
		return found{}, inConversation(s.ID, err)
	}
	if len(s.turns) == 0 {
		d.skip("empty history")
	}
	if !d.complete(&s, from.name) {
		return found{}, nil
	}
	if err := d.keepStoredAttachments(&s.Conversation); err != nil {
		return found{}, inConversation(s.ID, err)
	}
	return found{Conversation: s.Conversation, line: v.Line, size: d.uncounted, branch: s.ID != "" && !from.fixed}, nil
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
func (d documents) readWire(v textfile.Value, doc *jsonx.Value) (found, error) {
	name := wireFormat(d.from)
	if name == "" && d.from != "" {
		return found{}, fmt.Errorf("this is not %s", d.from)
	}
	if name == provider.Canonical || name == "" && doc.Get("histstore") != nil {
		return readCanonical(v)
	}
	var labelled canonical.Conversation
	takeLabels(&labelled, doc)
	var prompt string
	if doc.Get("messages") != nil { // and not "input", which has instructions of its own
		prompt = takeColumn(doc, "systemprompt", "instructions").Str()
	}
	c, err := formats.Input{Body: doc, Format: formats.Find(string(name)), Saved: true, Titled: labelled.Title != ""}.Read()
	if err != nil {
		return found{}, err
	}
	c.ID = labelled.ID
	c.Owner = labelled.Owner
	c.Title = labelled.Title
	c.Source = c.Turns[0].Origin.Format
	takeTimes(c.Turns)
	setSystemPrompt(c.Turns, prompt)
	read := found{Conversation: c, line: v.Line, size: len(v.Text)}
	d.warnOfText(&read)
	return read, nil
}

func readCanonical(v textfile.Value) (found, error) {
	c, err := provider.Decode(provider.Canonical, jsonx.Bytes(v.Text))
	if err != nil {
		return found{}, err
	}
	if len(c.Turns) == 0 && !stored.IsEmptyDump(&c) {
		return found{}, errNoMessages
	}
	if len(c.Turns) > 0 && c.Turns[0].Seq == 0 { // it is no dump, which would have its source
		c.Source = cmp.Or(c.Source, c.Turns[0].Origin.Format)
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
	c.ID = cmp.Or(c.ID, conversationOf(doc.First())) // pydantic-ai names it in each message
	if c.Source == llxprt {
		persistedLLxprt(&c, doc)
		return c, nil
	}
	if len(c.Turns) == 0 {
		return c, nil
	}
	doc.Delete(list.Name)
	setSystemPrompt(c.Turns, takeColumn(doc, "system", "systemprompt", "instructions").Str())
	formats.KeepFields(&c.Conversation, doc.Members())
	if sourceNamed(c.Source) == nil {
		d.warnOfText(&c)
	}
	return c, formats.CheckBeside(doc.Members())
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
