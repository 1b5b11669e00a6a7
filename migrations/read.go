package migrations

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/textfile"
)

// ReadOptions control [Read].
type ReadOptions struct {
	// From is one of [Sources]. If it is empty, the format is detected.
	From string
	// Columns names those of a table that cannot be told.
	Columns Columns
	// Warn, if not nil, gets what was left out or looks wrong.
	Warn func(*Problem)
}

// Read yields the conversations of a file in any of the [Sources], and stores
// nothing. A log's main conversation comes before those of its sub-agents, which
// name it as their Parent. name is the file's, for messages.
//
// Each error is a [*Problem], and more conversations may follow it. A file with
// no conversation gives an error; one whose format cannot be told, an error that
// wraps provider.ErrUndetected.
func Read(r io.Reader, name string, opts ReadOptions) iter.Seq2[canonical.Conversation, error] {
	return func(yield func(canonical.Conversation, error) bool) {
		in := input{name: name, from: opts.From, columns: opts.Columns, emit: func(e event) bool {
			switch {
			case e.found != nil:
				return yield(e.found.Conversation, nil)
			case e.failure != nil:
				return yield(canonical.Conversation{}, e.failure)
			case e.warning != nil && opts.Warn != nil:
				opts.Warn(e.warning)
			}
			return true
		}}
		if err := checkSource(opts.From); err != nil {
			in.fail(0, err)
			return
		}
		if err := in.read(r); err != nil {
			in.fail(0, err)
		}
	}
}

// An event is what reading gives. One of its fields is set.
type event struct {
	found            *found
	warning, failure *Problem
	end              *input // a file that is finished
}

// found is a conversation, and how to store it.
type found struct {
	canonical.Conversation
	file       string
	line, size int
	branch     bool // its source can change its live branch as it grows
}

var (
	errEmpty      = errors.New("the file is empty")
	errNoMessages = errors.New("there are no messages")
)

// input is one file being read.
type input struct {
	name, from string
	emit       func(event) bool
	columns    Columns
	beside     *folder // the files that came with it
	tool       string  // whose log it is, once that is known

	stopped bool // emit has returned false
	results int  // conversations and failures so far
	skipped map[string]int
	// unclaimed is the bytes of a log that are not yet counted in the size of any conversation.
	unclaimed int
}

func (in *input) send(e event) {
	if !in.stopped {
		in.stopped = !in.emit(e)
	}
}

func (in *input) yield(c found) {
	in.results++
	c.file = in.name
	in.send(event{found: &c})
}

func (in *input) fail(line int, err error) {
	in.results++
	in.send(event{failure: in.problem(line, err)})
}

func (in *input) warn(line int, err error) { in.send(event{warning: in.problem(line, err)}) }

// problem places err at line, unless err names a line of its own.
func (in *input) problem(line int, err error) *Problem {
	if placed, ok := errors.AsType[*textfile.Error](err); ok {
		line, err = placed.Line, placed.Err
	}
	return &Problem{in.name, line, err}
}

// at gives an error its line.
func at(line int, err error) error {
	if _, placed := errors.AsType[*textfile.Error](err); placed || err == nil {
		return err
	}
	return &textfile.Error{Line: line, Err: err}
}

// skip counts a line or an entry that is no history.
func (in *input) skip(reason string) {
	if in.skipped == nil {
		in.skipped = map[string]int{}
	}
	in.skipped[reason]++
}

// unknown skips an entry of an unknown type. It warns once for each type, as a later version of the tool may keep history in it.
func (in *input) unknown(line int, kind string) {
	reason := fmt.Sprintf("unknown type %.40q", kind)
	in.skip(reason)
	if in.skipped[reason] == 1 {
		in.warn(line, fmt.Errorf("%s is skipped, here and below", reason))
	}
}

// A fileReader reads the values of one file. An error from it ends the file.
type fileReader interface {
	add(v textfile.Value) error
	// damaged gets a value that is not JSON.
	damaged(v textfile.Value, cause error) error
	// finish yields what had to wait for the end.
	finish() error
}

// read returns an error that concerns the whole file, and emits all else.
func (in *input) read(r io.Reader) error {
	text, err := textfile.NewReader(r)
	if err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(text, startSize)
	start, _ := buffered.Peek(startSize) // a reader that fails here fails again when it is read
	if in.isCSV(string(start)) {
		return in.readCSV(buffered)
	}
	return in.readJSON(buffered)
}

// startSize is how much of a file's text decides whether it is JSON.
const startSize = 64 << 10

func (in *input) readJSON(r io.Reader) error {
	file := detector{input: in}
	defer file.groups.close()
	for v, err := range textfile.Values(r) {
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
