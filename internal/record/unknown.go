package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A field's number says what to do with it in a program that does not know it.
// Outside these two ranges a field is required: its record cannot be read without it.
const (
	// FirstPrimary begins the optional fields that hold facts of their own. They
	// are kept when their record is written again.
	FirstPrimary = 64
	// FirstDerived begins the optional fields that follow from other data. They are
	// dropped when their record is written again, as they might then be out of date.
	FirstDerived = 96

	lastOptional = 127
)

// ErrUnknown is wrapped by the error for a record that needs a field, a flag, a
// role or a kind of block that this release does not know.
var ErrUnknown = errors.New("unknown")

// Field is an optional field that this release does not know.
type Field struct {
	Number int
	Value  string // msgpack
}

// Fields are the unknown fields of one map.
type Fields []Field

// Primary returns the fields that are kept when their record is written again.
func (fs Fields) Primary() Fields {
	return slices.DeleteFunc(slices.Clone(fs), func(f Field) bool { return f.Number >= FirstDerived })
}

// Texts returns every string in the field's value, at any depth.
func (f Field) Texts() []string {
	texts, _ := textsOf(f.Value)
	return texts
}

// EntryTexts returns every string in the value of an entry of an optional table.
// A value that is not a record counts as one string.
func EntryTexts(value []byte) []string {
	if body, err := unpackRecord(value); err == nil {
		if texts, ok := textsOf(string(body)); ok {
			return texts
		}
	}
	return []string{string(value)}
}

// textsOf also reports whether its input is exactly one msgpack value.
func textsOf(msgpack string) (texts []string, ok bool) {
	c := cursor{s: msgpack}
	c.walk(func(text string) { texts = append(texts, text) })
	return texts, c.finished()
}

// Place names one of the maps in a turn's record.
type Place struct {
	Request bool // the map is the request
	Block   int  // the map is this block, counted from 1, or is within it
	Content int  // the map is this block of that block's content, counted from 1
}

var (
	inHead    = Place{}
	inRequest = Place{Request: true}
)

// child returns the place of block i of the turn, or of the content of the block at p.
func (p Place) child(i int) Place {
	if p == inHead {
		return Place{Block: i + 1}
	}
	return Place{Block: p.Block, Content: i + 1}
}

// TurnFields are the unknown fields of a turn.
type TurnFields map[Place]Fields

// Primary returns the fields that are kept when the turn is written again.
func (tf TurnFields) Primary() TurnFields {
	primary := TurnFields{}
	for place, fields := range tf {
		primary[place] = fields.Primary()
	}
	return primary
}

// unknownField reads the value of a field that this release does not know. It
// appends the field to fields if it is optional, and otherwise fails the record.
func (d *decoder) unknownField(fields Fields, number int) Fields {
	value := d.skip()
	switch {
	case d.bad || number < 1:
		d.fail()
	case number < FirstPrimary || number > lastOptional:
		d.needs("field", number)
	default:
		return append(fields, Field{number, strings.Clone(value)})
	}
	return fields
}

// needs notes the first thing that the record requires and this release does not know.
func (d *decoder) needs(what string, which any) {
	if d.needed == nil {
		d.needed = fmt.Errorf("%w %s %v", ErrUnknown, what, which)
	}
}
