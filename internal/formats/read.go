package formats

import (
	"errors"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lookalike"
	"github.com/histstore/histstore/internal/wire"
)

// ErrNoMessages is the error for a history that is empty.
var ErrNoMessages = errors.New("there are no messages")

// An Input is a request, a list of messages, or an app's document around such a list.
type Input struct {
	// Body is changed by reading it.
	Body *jsonx.Value
	// Format is nil if it is to be detected.
	Format *wire.Format
	// Saved says that it is from a file. Its unknown fields are then an app's even if Format is given, unless it is a request.
	Saved bool
	// Titled says that a title has been taken out of Body, which is therefore an app's.
	Titled bool
}

// Read returns the turns of an input, with an app's own fields as metadata. It fails unless the format accounts for all that is said in it.
func (in Input) Read() (canonical.Conversation, error) {
	var c canonical.Conversation
	if err := lookalike.Check(historyOf(in.Body, All).Items()); err != nil {
		return c, err
	}
	format, err := in.format()
	if err != nil {
		return c, err
	}
	a := newAudit(in, format)
	var fields []*jsonx.Value
	var visit wire.Visit
	if !a.isTrusted() {
		visit = a.entry
		fields, err = a.takeFromBody(in.Body)
		if err != nil {
			return c, err
		}
	}
	c.Turns, err = format.ReadRequest(in.Body, visit)
	if err != nil {
		return canonical.Conversation{}, err
	}
	if len(c.Turns) == 0 {
		return c, ErrNoMessages
	}
	KeepFields(&c, fields)
	return c, nil
}

func (in Input) format() (*wire.Format, error) {
	if in.Format != nil {
		return in.Format, Confirm(in.Format, in.Body)
	}
	format, err := Detect(in.Body)
	ambiguous, ok := errors.AsType[*AmbiguousError](err)
	if !ok {
		return format, err
	}
	for _, family := range ambiguous.shown {
		named := in
		named.Body = in.Body.Clone()
		named.Format = firstOf(family)
		if _, err := named.Read(); err == nil {
			ambiguous.Readers = append(ambiguous.Readers, named.Format.Name)
		}
	}
	return nil, ambiguous
}

// ReadSent returns the turns of a body that is known to be a request for f, in which all that is unknown is the provider's.
func ReadSent(f *wire.Format, data []byte) ([]canonical.Turn, error) {
	body, err := jsonx.Parse(data)
	if err != nil {
		return nil, err
	}
	if err := Confirm(f, body); err != nil {
		return nil, err
	}
	turns, err := f.ReadRequest(body, nil)
	if err == nil && len(turns) == 0 {
		return nil, ErrNoMessages
	}
	return turns, err
}

// maxLabel is the size of the largest field that becomes a conversation's metadata, which every listing reads.
const maxLabel = 4 << 10

// KeepFields makes metadata of an app's own fields of a conversation, which has turns. A large one goes with the first turn.
func KeepFields(c *canonical.Conversation, fields []*jsonx.Value) {
	for _, field := range fields {
		if text := field.Literal(); len(text) > maxLabel {
			keep(&c.Turns[0].Metadata, field)
		} else {
			keep(&c.Metadata, field)
		}
	}
}

func keep(metadata *map[string]string, field *jsonx.Value) {
	if field.Empty() {
		return
	}
	if *metadata == nil {
		*metadata = map[string]string{}
	}
	(*metadata)[field.Name] = field.Literal()
}
