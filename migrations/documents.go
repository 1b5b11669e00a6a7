package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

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
	if list == doc {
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

// readOwn reads a document in a source's own shape.
func (d documents) readOwn(from *source, v textfile.Value, doc *jsonx.Value) (found, error) {
	if d.from != "" && d.from != from.name {
		return found{}, fmt.Errorf("this is not %s: it is a conversation of %s", d.from, from.name)
	}
	s := session{firstLine: v.Line}
	d.unclaimed = len(v.Text) // its attachments add to it
	if err := from.readDocument(d.input, doc, &s); err != nil {
		return found{}, inConversation(s.ID, err)
	}
	if len(s.turns) == 0 {
		d.skip("empty history")
	}
	if !d.complete(&s, from.name) {
		return found{}, nil
	}
	return found{Conversation: s.Conversation, line: v.Line, size: d.unclaimed, branch: s.ID != "" && !from.fixed}, nil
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
	c, err := formats.Input{Body: doc, Format: formats.Find(string(name)), Saved: true, Titled: labelled.Title != ""}.Read()
	if err != nil {
		return found{}, err
	}
	c.ID = labelled.ID
	c.Owner = labelled.Owner
	c.Title = labelled.Title
	c.Source = c.Turns[0].Origin.Format
	for i := range c.Turns {
		takeTime(&c.Turns[i])
	}
	return found{Conversation: c, line: v.Line, size: len(v.Text)}, nil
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

// takeTime gives a turn the time that its app kept in a field of the message.
func takeTime(t *canonical.Turn) {
	for _, column := range timeColumns {
		for _, name := range slices.Sorted(maps.Keys(t.Metadata)) {
			if t.Time.IsZero() && spells(name, column) {
				t.Time = timeOf(jsonx.Text(t.Metadata[name]))
			}
		}
	}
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
	if c.Source == pydanticAI {
		c.ID = cmp.Or(c.ID, conversationOf(messages[len(messages)-1].Value))
	}
	if c.Source == llxprt {
		persistedLLxprt(&c, doc)
	} else if len(c.Turns) > 0 {
		doc.Delete(list.Name)
		takeSystemPrompt(c.Turns, doc)
		formats.KeepFields(&c.Conversation, doc.Members())
	}
	return c, nil
}

// takeSystemPrompt gives turns the system prompt that their document has beside them.
func takeSystemPrompt(turns []canonical.Turn, doc *jsonx.Value) {
	prompt := takeColumn(doc, "system", "systemprompt", "instructions").Str()
	if prompt == "" {
		return
	}
	// A setup's prompt replaces the leading system turns, so it repeats them.
	for _, t := range turns {
		if t.Role != canonical.RoleSystem {
			break
		}
		prompt += "\n\n" + t.Text()
	}
	for i := range turns {
		setup := *cmp.Or(turns[i].Setup, &canonical.Setup{})
		setup.System = cmp.Or(setup.System, prompt)
		turns[i].Setup = &setup
	}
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
// never sent to a provider.
func takeLabels(c *canonical.Conversation, doc *jsonx.Value) {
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
}
