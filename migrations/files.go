package migrations

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/provider"
)

const stdin = "-"

// file is one file to migrate, or a path that could not be listed.
type file struct {
	path   string
	size   int64 // -1 if it is unknown
	walked bool  // it was found in a directory, not named
	err    error
}

// listFiles expands directories, in the order of their names.
func listFiles(paths []string) []file {
	var files []file
	for _, path := range paths {
		if path == stdin {
			files = append(files, file{path: path, size: -1})
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil:
			files = append(files, file{path: path, err: err})
		case info.IsDir():
			files = append(files, walk(path)...)
		case info.Mode().IsRegular():
			files = append(files, file{path: path, size: info.Size()})
		default:
			files = append(files, file{path: path, size: -1})
		}
	}
	return files
}

// foreignDirs hold no histories. Claude Code keeps long tool output in the second.
var foreignDirs = []string{".git", "tool-results"}

// walk lists the files under dir. It follows links to files, but not to directories, which could form a loop.
func walk(dir string) []file {
	var files []file
	entries, err := os.ReadDir(dir)
	if err != nil {
		files = append(files, file{path: dir, err: err})
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			if !slices.Contains(foreignDirs, entry.Name()) {
				files = append(files, walk(path)...)
			}
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil:
			files = append(files, file{path: path, err: err})
		case info.Mode().IsRegular():
			files = append(files, file{path: path, size: info.Size(), walked: true})
		}
	}
	return files
}

// totalSize returns the bytes of all the files, or zero if any file's size is unknown.
func totalSize(files []file) int64 {
	var total int64
	for _, f := range files {
		if f.size < 0 {
			return 0
		}
		total += f.size
	}
	return total
}

// read emits the events of f, and reports whether more are wanted.
func (f file) read(ctx context.Context, opts *Options, done *atomic.Int64, emit func(event) bool) bool {
	in := &input{name: f.path, from: opts.From, columns: opts.Columns, emit: emit}
	if f.path != stdin {
		in.beside = &folder{os.DirFS(filepath.Dir(f.path))}
	}
	if f.path == stdin {
		in.name = "stdin"
	}
	before := done.Load()
	err := f.open(func(r io.Reader) error { return in.read(&meter{ctx, r, done}) })
	if f.size >= 0 {
		done.Store(before + f.size)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == f.path {
		err = pathErr.Err // the problem names the file
	}
	switch {
	case err == nil:
	case f.harmless(err):
		in.warn(0, errNoHistory)
	default:
		in.fail(0, err)
	}
	in.send(event{end: in})
	return !in.stopped && ctx.Err() == nil
}

func (f file) open(read func(io.Reader) error) error {
	switch {
	case f.err != nil:
		return f.err
	case f.path == stdin:
		return read(os.Stdin)
	}
	r, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // it was only read
	return read(r)
}

var errNoHistory = errors.New("skipped: it holds no history")

// sidecars are the endings of what the tools keep beside their histories.
var sidecars = []string{"sessions-index.json", ".meta.json", "logs.json", "settings.json"}

// harmless reports whether err only means that there is nothing to migrate in f.
func (f file) harmless(err error) bool {
	switch {
	case errors.Is(err, errNoMessages):
		return true
	case !f.walked:
		return false
	case errors.Is(err, errEmpty):
		return true
	}
	name := strings.TrimSuffix(strings.ToLower(f.path), ".gz")
	undetected := errors.Is(err, provider.ErrUndetected)
	// A file that is named as JSON is taken for a history, so that a broken one is not passed over.
	if slices.Contains([]string{".json", ".jsonl", ".ndjson"}, filepath.Ext(name)) {
		isSidecar := slices.ContainsFunc(sidecars, func(ending string) bool { return strings.HasSuffix(name, ending) })
		return undetected && isSidecar
	}
	return undetected || errors.Is(err, textfile.ErrNotJSON)
}

// A meter counts what is read, until its context ends.
type meter struct {
	ctx  context.Context
	r    io.Reader
	done *atomic.Int64
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.r.Read(p)
	m.done.Add(int64(n))
	return n, err
}
