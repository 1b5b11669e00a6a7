package migrations

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/provider"
)

// A reading is one pass over all the input. It lasts as long as one call of this package.
type reading struct {
	ctx     context.Context
	from    string
	columns Columns
	emit    func(event) bool
	stopped bool          // emit has returned false
	done    *atomic.Int64 // the bytes that have been read, as they are on disk
	// firstEditionUntil is [migration.firstEditionUntil], or nil if there is no store.
	firstEditionUntil func(ctx context.Context, id string) time.Time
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
		in.skip("other file of a data export")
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
	case f.walked && needsAnotherStep(err):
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
		return in.readStream(r) // the zip's own bytes are counted
	}
	return in.read(r)
}

// read returns an error that concerns the whole file, and emits all else.
func (in *input) read(r io.Reader) error {
	if archive, size, ok := asZip(r); ok {
		return in.readZip(archive, size)
	}
	return in.readStream(meter{in.reading, r})
}

// startSize is how much of a file's text decides what kind of file it is.
const startSize = 64 << 10

// These are for files that may hold a history, and say how to get at it.
var (
	errSQLite = errors.New(`this is a SQLite database. Dump its messages as JSON, and give that: sqlite3 -json FILE "SELECT * FROM TABLE ORDER BY rowid" > rows.json`)
	errTar    = errors.New("this is a tar archive: unpack it, and give the directory")
)

func isSQLite(start string) bool { return strings.HasPrefix(start, "SQLite format 3\x00") }

func isTar(start string) bool {
	const magicAt = 257
	return len(start) > magicAt && strings.HasPrefix(start[magicAt:], "ustar") && strings.Contains(start[:magicAt], "\x00")
}

func (in *input) readStream(r io.Reader) error {
	decoded, err := textfile.NewReader(r)
	if err != nil {
		return err
	}
	text := bufio.NewReaderSize(decoded, startSize)
	peeked, _ := text.Peek(startSize) // a reader that fails here fails again when it is read
	switch start := string(peeked); {
	case isZip(start):
		return errZipInStream
	case isSQLite(start):
		return errSQLite
	case isTar(start):
		return errTar
	case in.isCSV(start):
		return in.readCSV(text)
	}
	return in.readJSON(text)
}

// needsAnotherStep reports whether err is for a file that may hold a history, and says how to get at that.
// Tools keep such files of their own among their logs.
func needsAnotherStep(err error) bool {
	causes := []error{errSQLite, errTar, errZipInStream, errNothingInZip, errSpreadsheet, errUnknownColumns}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// sidecars are the endings of what the tools keep beside their histories.
var sidecars = []string{"sessions-index.json", ".meta.json", "logs.json", "settings.json"}

// holdsNoHistory reports whether err only means that there is nothing to migrate in f.
func (f file) holdsNoHistory(err error) bool {
	switch {
	case errors.Is(err, errNoMessages):
		return true
	case !f.walked:
		return false
	case errors.Is(err, errEmpty):
		return true
	}
	name := strings.ToLower(f.path)
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
	undetected := errors.Is(err, provider.ErrUndetected)
	// A file that is named as a history is taken for one, so that a broken one is not passed over.
	if slices.Contains([]string{".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".zip"}, filepath.Ext(name)) {
		isSidecar := slices.ContainsFunc(sidecars, func(ending string) bool { return strings.HasSuffix(name, ending) })
		return undetected && isSidecar
	}
	return undetected || errors.Is(err, textfile.ErrNotJSON)
}

// A meter counts what is read, until the reading is canceled.
type meter struct {
	*reading
	r io.Reader
}

func (m meter) Read(p []byte) (int, error) {
	return m.count(func() (int, error) { return m.r.Read(p) })
}

func (r *reading) count(read func() (int, error)) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := read()
	r.done.Add(int64(n))
	return n, err
}
