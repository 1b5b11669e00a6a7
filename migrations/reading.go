package migrations

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"sync/atomic"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/textfile"
)

// A reading is one pass over all the input. It lasts as long as one call of this package.
type reading struct {
	ctx     context.Context
	from    string
	columns Columns
	emit    func(event) bool
	stopped bool          // emit has returned false
	done    *atomic.Int64 // the bytes that have been read, as they are on disk
	// history holds what earlier migrations stored. It is nil for [Read].
	history *history.History
}

func (r *reading) send(e event) {
	if !r.stopped {
		r.stopped = !r.emit(e)
	}
}

// files emits the events of each file, and returns how many conversations and failures they gave.
func (r *reading) files(files []file) (results int) {
	for _, f := range files {
		if r.stopped || r.ctx.Err() != nil {
			break
		}
		before := r.done.Load()
		results += r.file(f)
		if f.size >= 0 && f.entry == nil {
			r.done.Store(before + f.size)
		}
	}
	return results
}

func (r *reading) file(f file) (results int) {
	in := &input{reading: r, name: f.path, folder: f.folder}
	if f.path == stdin {
		in.name = "stdin"
	}
	defer r.send(event{end: in})
	if f.folder.isCompanion(f) {
		in.skip("file of a data export that is no chat (those that chats attach are stored)")
		return 0
	}
	err := in.readFile(f)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == f.path {
		err = pathErr.Err // the problem names the file
	}
	switch {
	case err == nil:
	case f.holdsNoHistory(err):
		in.warn(0, errNoHistory)
	case errors.Is(err, errNoRows), f.walked && needsAnotherStep(err):
		in.warn(0, err)
	default:
		in.fail(0, err)
	}
	return in.results
}

func (in *input) readFile(f file) error {
	r, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // it was only read
	if f.entry != nil {
		return in.readStream(r, f.limit) // the zip's own bytes are counted
	}
	return in.read(r)
}

// read returns an error that concerns the whole file, and emits all else.
func (in *input) read(r io.Reader) error {
	if archive, size, ok := asZip(r); ok {
		return in.readZip(archive, size)
	}
	return in.readStream(meter{in.reading, r}, math.MaxInt64)
}

// startSize is how much of a file's text decides what kind of file it is.
const startSize = 64 << 10

// readStream reads a file whose text may have limit bytes.
func (in *input) readStream(r io.Reader, limit int64) error {
	decoded, err := textfile.NewReader(r)
	if err != nil {
		return err
	}
	text := bufio.NewReaderSize(&inflationGuard{decoded, limit}, startSize)
	peeked, _ := text.Peek(startSize) // a reader that fails here fails again when it is read
	switch start := string(peeked); {
	case isZip(start):
		return errZipInStream
	case isSQLite(start):
		return errSQLite
	case isTar(start):
		return errTar
	case in.isCSV(start):
		return in.readCSV(text, start)
	}
	return in.readJSON(text)
}
