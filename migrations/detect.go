package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lookalike"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/textfile"
)

// A fileReader reads the values of one file. An error from it ends the file.
type fileReader interface {
	add(v textfile.Value) error
	// damaged gets a value that is not JSON.
	damaged(v textfile.Value, cause error) error
	// finish yields what had to wait for the end.
	finish() error
}

// readJSON returns an error that concerns the whole file, and emits all else.
func (in *input) readJSON(r io.Reader) error {
	file := detector{input: in}
	defer file.groups.close()
	for v, err := range textfile.Stream(r, in.beginsLines) {
		if err := file.next(v, err); err != nil || in.stopped {
			return err
		}
	}
	if file.reader == nil {
		return cmp.Or(file.firstErr, errEmpty)
	}
	if err := file.reader.finish(); err != nil || in.results > 0 {
		return err
	}
	return errNoMessages
}

// A log may begin with lines that say nothing of its format. This many, and of
// this size in all, are held back until one does.
const (
	maxHeld     = 100
	maxHeldSize = 16 << 20
)

// A detector hands the values of a file to its source, once one of them shows which that is.
type detector struct {
	*input
	reader fileReader
	groups grouping

	warnedNotUTF8 bool
	held          []heldValue
	heldSize      int
	firstErr      error // why the first held value was not understood
}

var errNotUTF8 = errors.New("some bytes are not UTF-8; they are stored as they are, and exported as U+FFFD. If the file has another encoding, convert it first")

type heldValue struct {
	textfile.Value
	err error
}

// next takes what [textfile.Stream] yields.
func (d *detector) next(v textfile.Value, err error) error {
	if err == nil && !d.warnedNotUTF8 && !utf8.ValidString(v.Text) {
		d.warnedNotUTF8 = true
		d.warn(v.Line, errNotUTF8)
	}
	_, inOneValue := errors.AsType[*textfile.Error](err)
	switch {
	case err != nil && !inOneValue, errors.Is(err, textfile.ErrBrokenList):
		return err
	case err == nil && d.holdsLines(v):
		return d.nextElements(v)
	case d.reader == nil && err != nil:
		return d.hold(heldValue{v, err}, err)
	case d.reader == nil:
		return d.detect(v)
	}
	return d.give(heldValue{v, err})
}

// give hands a value to the source.
func (d *detector) give(v heldValue) error {
	switch {
	case errors.Is(v.err, textfile.ErrTorn):
		d.skip("torn last line")
		d.warn(v.Line, at(v.Line, fmt.Errorf("%w, and is skipped", textfile.ErrTorn)))
		return nil
	case v.err != nil:
		return d.reader.damaged(v.Value, v.err)
	}
	return d.reader.add(v.Value)
}

// hold keeps a value until the source is known. It fails once that is no longer likely.
func (d *detector) hold(v heldValue, cause error) error {
	if d.firstErr == nil {
		d.firstErr = at(v.Line, cause)
	}
	d.held = append(d.held, v)
	d.heldSize += len(v.Text)
	// A log that was cut at its start begins with the end of a line.
	mayBeCutLine := len(d.held) == 1 && strings.HasSuffix(strings.TrimSpace(v.Text), "}")
	isOtherText := errors.Is(cause, textfile.ErrNotJSON) && !mayBeCutLine
	hopeless := isOtherText || errors.Is(cause, stored.ErrTooLarge)
	if hopeless || len(d.held) > maxHeld || d.heldSize > maxHeldSize {
		return d.firstErr
	}
	return nil
}

// detect chooses the source that v shows, or else holds v.
func (d *detector) detect(v textfile.Value) error {
	parsed, err := v.Parse()
	if err != nil {
		return d.hold(heldValue{v, err}, err)
	}
	if err := lookalike.Unread(parsed); err != nil {
		return at(v.Line, err)
	}
	var chosen fileReader
	switch s := sourceOfLine(parsed); {
	case s == nil && d.wrapsTable(parsed):
		for _, row := range parsed.Get("messages").Items() {
			d.held = append(d.held, heldValue{Value: textfile.Value{Text: row.JSON(), Line: v.Line}})
		}
		return d.begin(rows{d.input, &d.groups})
	case s == nil && isDocument(parsed):
		docs := documents{d.input}
		if err := d.begin(docs); err != nil {
			return err
		}
		docs.addParsed(v, parsed)
		return nil
	case s != nil && d.from != "" && d.from != s.name:
		return at(v.Line, fmt.Errorf("this is not %s: it is a log of %s", d.from, s.name))
	case s != nil:
		d.tool = s.name
		chosen = log{d.input, s, s.openLog(d.input)}
	case d.isTableRow(parsed):
		chosen = rows{d.input, &d.groups}
	default:
		docs := documents{d.input}
		first, err := docs.read(v, parsed)
		if err != nil {
			return d.hold(heldValue{Value: v}, err)
		}
		if err := d.begin(docs); err != nil {
			return err
		}
		d.yield(first)
		return nil
	}
	d.held = append(d.held, heldValue{Value: v})
	return d.begin(chosen)
}

// begin gives the chosen source the values that were held.
func (d *detector) begin(s fileReader) error {
	held := d.held
	d.held = nil
	d.reader = s
	for _, v := range held {
		if err := d.give(v); err != nil {
			return err
		}
	}
	return nil
}

// nextElements takes the elements of a list, as if each stood on a line of its own.
func (d *detector) nextElements(list textfile.Value) error {
	if !jsonx.Valid(list.Text) {
		_, err := list.Parse()
		return d.next(list, err)
	}
	for v, err := range list.Elements() {
		if err := d.next(v, err); err != nil || d.stopped {
			return err
		}
	}
	return nil
}
