package record

import (
	"slices"
	"strconv"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/portable"
)

// Blob is a setup, or one of the two parts of it that are stored apart because
// they are large and change on their own: a system prompt, or a tool set.
type Blob struct {
	System    string
	Tools     []Tool
	SystemRef uint64
	ToolsRef  uint64
	Models    map[string]string
	MaxTokens int
	Format    string
	Settings  []byte
	Avoid     []canonical.Avoidance
	Portable  canonical.Settings
	Unknown   Fields
}

// Tool is one tool of a tool set.
type Tool struct {
	Name        string
	Description string
	Parameters  []byte
	Format      string
	Form        string
	Item        string
	Unknown     Fields
}

// HasUnknown reports whether the blob or one of its tools has an unknown field.
func (b *Blob) HasUnknown() bool {
	return len(b.Unknown) > 0 || slices.ContainsFunc(b.Tools, func(t Tool) bool { return len(t.Unknown) > 0 })
}

// DropUnknown removes the unknown fields of the blob and its tools.
func (b *Blob) DropUnknown() {
	b.Unknown = nil
	for i := range b.Tools {
		b.Tools[i].Unknown = nil
	}
}

// The fields of a blob. Their numbers, and those of a tool, are written as strings.
const (
	blobSystem = iota + 1
	blobTools
	blobSystemRef
	blobToolsRef
	blobModels
	blobMaxTokens
	blobFormat
	blobSettings

	blobAvoid    = FirstPrimary
	blobPortable = FirstPrimary + 1
)

// The fields of a tool.
const (
	toolName = iota + 1
	toolDescription
	toolParameters
	toolFormat
	toolForm
	toolItem
)

// Encode returns the blob's record. Its hash is the blob's ref, so the same blob
// must give the same bytes in every release.
func (b *Blob) Encode() []byte {
	w := newWriter()
	defer w.release()
	m := w.openNamed()
	m.str(blobSystem, b.System)
	if len(b.Tools) > 0 {
		m.field(blobTools).tools(b.Tools)
	}
	m.uint(blobSystemRef, b.SystemRef)
	m.uint(blobToolsRef, b.ToolsRef)
	if len(b.Models) > 0 {
		m.field(blobModels).stringMap(b.Models)
	}
	m.int(blobMaxTokens, b.MaxTokens)
	m.str(blobFormat, b.Format)
	m.bytes(blobSettings, b.Settings)
	if len(b.Avoid) > 0 {
		m.field(blobAvoid).avoidances(b.Avoid)
	}
	if !portable.IsZero(&b.Portable) {
		m.field(blobPortable).settings(&b.Portable)
	}
	m.close(b.Unknown)
	flags, body := pack(w.buf.Bytes())
	return append([]byte{flags}, body...)
}

func (w *writer) tools(tools []Tool) {
	w.array(len(tools))
	for _, t := range tools {
		m := w.openNamed()
		m.str(toolName, t.Name)
		m.str(toolDescription, t.Description)
		m.bytes(toolParameters, t.Parameters)
		m.str(toolFormat, t.Format)
		m.str(toolForm, t.Form)
		m.str(toolItem, t.Item)
		m.close(t.Unknown)
	}
}

// avoidanceLen is the length of the array that holds an avoidance.
const avoidanceLen = 7

func (w *writer) avoidances(list []canonical.Avoidance) {
	w.array(len(list))
	for _, a := range list {
		w.array(avoidanceLen)
		for _, text := range []string{a.Format, a.Model, a.What, a.Name, a.Value} {
			w.str(text)
		}
		w.int(a.Seq)
		w.int(a.Number)
	}
}

func (d *decoder) avoidances() []canonical.Avoidance {
	var list []canonical.Avoidance
	for n := d.arrayLen(); n > 0 && !d.bad; n-- {
		d.tuple(avoidanceLen)
		list = append(list, canonical.Avoidance{
			Format: d.str(), Model: d.str(), What: d.str(), Name: d.str(), Value: d.str(), Seq: d.int(), Number: d.int(),
		})
	}
	return list
}

// DecodeBlob reads a blob. The result does not refer to data.
//
// Format version 1 ignores any field of a blob that it does not know. So if only such
// a field is in the way, the blob is returned together with [ErrUnknown].
func DecodeBlob(data []byte) (*Blob, error) {
	body, err := unpackRecord(data)
	if err != nil {
		return nil, err
	}
	b := new(Blob)
	d := decoder{cursor: cursor{s: jsonx.View(body)}}
	for n := d.mapLen(); n > 0 && !d.bad; n-- {
		switch field := d.namedField(); field {
		case blobSystem:
			b.System = d.str()
		case blobTools:
			b.Tools = d.tools()
		case blobSystemRef:
			b.SystemRef = uint64(d.int())
		case blobToolsRef:
			b.ToolsRef = uint64(d.int())
		case blobModels:
			b.Models = d.stringMap()
		case blobMaxTokens:
			b.MaxTokens = d.int()
		case blobFormat:
			b.Format = d.str()
		case blobSettings:
			b.Settings = []byte(d.str())
		case blobAvoid:
			b.Avoid = d.avoidances()
		case blobPortable:
			b.Portable = d.settings()
		default:
			b.Unknown = d.unknownField(b.Unknown, field)
		}
	}
	if !d.finished() {
		return nil, d.err()
	}
	return b, d.err()
}

func (d *decoder) tools() []Tool {
	var tools []Tool
	for n := d.arrayLen(); n > 0 && !d.bad; n-- {
		tools = append(tools, d.tool())
	}
	return tools
}

func (d *decoder) tool() Tool {
	var t Tool
	for n := d.mapLen(); n > 0 && !d.bad; n-- {
		switch field := d.namedField(); field {
		case toolName:
			t.Name = d.copied()
		case toolDescription:
			t.Description = d.copied()
		case toolParameters:
			t.Parameters = []byte(d.str())
		case toolFormat:
			t.Format = d.copied()
		case toolForm:
			t.Form = d.copied()
		case toolItem:
			t.Item = d.copied()
		default:
			t.Unknown = d.unknownField(t.Unknown, field)
		}
	}
	return t
}

// namedField reads a field's number from a string. Any other name counts as
// that of a required field.
func (d *decoder) namedField() int {
	name := d.str()
	number, err := strconv.Atoi(name)
	if err == nil && number > 0 {
		return number
	}
	if !d.bad {
		d.needs("field", strconv.Quote(name))
	}
	return lastOptional + 1
}
