package migrations

import (
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/provider"
)

// documents reads a file in which each value is a whole conversation.
type documents struct{ *input }

func (d documents) add(v textfile.Value) error {
	c, err := d.wire(v)
	if err != nil {
		c, err = d.other(v, err)
	}
	if err != nil {
		d.fail(v.Line, err)
	} else if len(c.Turns) > 0 {
		d.yield(c)
	}
	return nil
}

func (d documents) damaged(v textfile.Value, cause error) error {
	d.fail(v.Line, cause)
	return nil
}

func (documents) finish() error { return nil }

// wire reads a request, a list of wire messages or the canonical format. It is
// tried first, so that the common case is parsed only once.
func (d documents) wire(v textfile.Value) (found, error) {
	format := wireFormat(d.from)
	if format == "" && d.from != "" {
		return found{}, fmt.Errorf("this is not %s", d.from)
	}
	c, err := provider.Decode(format, jsonx.Bytes(v.Text))
	if err != nil {
		return found{}, err
	}
	if len(c.Turns) == 0 {
		return found{}, errNoMessages
	}
	// Only the canonical format has seqs, and its settings are settled.
	if setup := c.Turns[0].Setup; setup != nil && c.Turns[0].Seq == 0 {
		if settings, err := jsonx.Parse(setup.Settings); err == nil && takeLabels(&c, settings) {
			setup.Settings = settings.Append(nil)
		}
	}
	return found{Conversation: c, line: v.Line, size: len(v.Text)}, nil
}

// other reads what wire refused with the given error.
func (d documents) other(v textfile.Value, refusal error) (found, error) {
	doc, err := v.Parse()
	if err != nil {
		return found{}, err
	}
	list := messagesOf(doc)
	if list == nil || list.Name != "history" && sourceOf(list.First()) == "" {
		if isRow(doc) {
			refusal = errors.New("this is one message, where the lines before it hold whole conversations")
		}
		return found{}, refusal
	}
	if list.Empty() {
		d.skip("empty history")
		return found{}, nil
	}
	messages := make([]message, len(list.Items()))
	for i, item := range list.Items() {
		messages[i] = message{Value: item, line: v.Line}
	}
	c := found{line: v.Line, size: len(v.Text)}
	if c.Turns, err = d.turnsIn(messages); err != nil {
		return c, err
	}
	takeLabels(&c.Conversation, doc)
	if sourceOf(list.First()) == llxprt {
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
	if isMessage(doc.First()) || doc.Kind() == jsonx.Array && doc.Empty() && doc.Name == "history" {
		return doc
	}
	return nil
}

// takeLabels moves what names a conversation out of its document, so that it is
// never sent to a provider. It reports whether there was any.
func takeLabels(c *canonical.Conversation, doc *jsonx.Value) bool {
	before := len(doc.Members())
	ids, owners := conversationColumns, ownerColumns
	if doc.Get("model") != nil { // some providers' requests have a session_id or a user_id
		ids, owners = []string{"conversationid"}, []string{"owner"}
	}
	if c.ID = takeColumn(doc, ids...).Str(); c.ID == "" {
		c.ID = takeColumn(doc, "id").Str()
	}
	c.Owner, c.Title = takeColumn(doc, owners...).Str(), takeColumn(doc, "title").Str()
	return len(doc.Members()) != before
}
