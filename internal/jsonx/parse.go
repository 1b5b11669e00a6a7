package jsonx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that is read.
const MaxDepth = 1000

// ErrTooDeep is the cause of a [SyntaxError] past [MaxDepth].
var ErrTooDeep = fmt.Errorf("JSON is nested deeper than the limit of %d levels", MaxDepth)

// SyntaxError says where a document stops being JSON.
type SyntaxError struct {
	Line, Column int // from 1
	Err          error
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
}

func (e *SyntaxError) Unwrap() error { return e.Err }

// Lenient are the options under which any text that a provider or an app has
// put in a history is still JSON.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Parse reads a document that holds one value. The result does not refer to data.
func Parse(data []byte) (*Value, error) { return ParseString(string(data)) }

// ParseString is [Parse] for a string.
func ParseString(src string) (*Value, error) {
	p := parsers.Get().(*parser)
	defer p.release()
	p.src = src
	p.in = *bytes.NewBuffer(Bytes(src))
	p.dec.Reset(&p.in, Lenient)

	v, err := p.value(0)
	if err != nil {
		return nil, p.locate(err)
	}
	if rest := strings.TrimLeft(src[p.dec.InputOffset():], " \t\r\n"); rest != "" {
		return nil, at(src, len(src)-len(rest), errors.New("invalid JSON: more text after the value"))
	}
	return v, nil
}

// Must parses a constant.
func Must(src string) *Value {
	v, err := ParseString(src)
	if err != nil {
		panic(err)
	}
	return v
}

// Valid reports whether s is one JSON value.
func Valid(s string) bool { return jsontext.Value(Bytes(s)).IsValid(Lenient) }

// IsObject reports whether s is a JSON object.
func IsObject(s string) bool {
	return strings.HasPrefix(strings.TrimLeft(s, " \t\r\n"), "{") && Valid(s)
}

type parser struct {
	src   string
	in    bytes.Buffer
	dec   jsontext.Decoder
	nodes []Value  // allocated in batches
	stack []*Value // the items of the containers that are open
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) release() {
	clear(p.stack[:cap(p.stack)])
	p.stack = p.stack[:0]
	p.src = ""
	p.in = bytes.Buffer{}
	p.nodes = nil
	if cap(p.stack) <= 1024 {
		parsers.Put(p)
	}
}

func (p *parser) value(depth int) (*Value, error) {
	if len(p.nodes) == 0 {
		p.nodes = make([]Value, min(4+len(p.src)/24, 64))
	}
	v := &p.nodes[0]
	p.nodes = p.nodes[1:]

	switch p.dec.PeekKind() {
	case '{':
		v.kind = Object
		return v, p.items(v, '}', depth+1)
	case '[':
		v.kind = Array
		return v, p.items(v, ']', depth+1)
	case '"':
		v.kind = String
	case '0':
		v.kind = Number
	case 'n':
		v.kind = Null
	default:
		v.kind = Bool
	}
	var err error
	v.raw, err = p.scalar()
	return v, err
}

func (p *parser) scalar() (string, error) {
	raw, err := p.dec.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(p.dec.InputOffset())
	return p.src[end-len(raw) : end], nil
}

func (p *parser) items(v *Value, end jsontext.Kind, depth int) error {
	if _, err := p.dec.ReadToken(); err != nil {
		return err
	}
	if depth > MaxDepth {
		return ErrTooDeep
	}
	base := len(p.stack)
	for p.dec.PeekKind() != end {
		name := `""`
		if v.kind == Object {
			var err error
			name, err = p.scalar()
			if err != nil {
				return err
			}
		}
		item, err := p.value(depth)
		if err != nil {
			return err
		}
		item.Name = Unescape(name[1 : len(name)-1])
		p.stack = append(p.stack, item)
	}
	v.items = append([]*Value(nil), p.stack[base:]...)
	p.stack = p.stack[:base]
	_, err := p.dec.ReadToken()
	return err
}

func (p *parser) locate(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return at(p.src, 0, errors.New("empty: no JSON"))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return at(p.src, len(p.src), fmt.Errorf("invalid JSON: %w", io.ErrUnexpectedEOF))
	case errors.As(err, &syntax):
		return at(p.src, int(syntax.ByteOffset), fmt.Errorf("invalid JSON: %w", syntax.Err))
	default:
		return at(p.src, int(p.dec.InputOffset()), err)
	}
}

func at(src string, offset int, err error) error {
	before := src[:min(offset, len(src))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &SyntaxError{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1, Err: err}
}

// Normal returns one spelling for all that JSON has for a value: that of RFC 8785,
// except that an integer keeps all its digits. Other text comes back as it is.
func Normal(s string) string {
	value := jsontext.Value(s)
	if value.Canonicalize(Lenient, jsontext.CanonicalizeRawInts(false)) != nil {
		return s
	}
	return View(value)
}

// NormalArguments is [Normal] for a call's arguments, which a client may parse and
// write again, and which are an empty object if there are none.
func NormalArguments(s string) string { return Normal(cmp.Or(strings.TrimSpace(s), "{}")) }
