package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/provider"
)

// An input is a file named on the command line, or stdin. It is read through a
// pipe, so that Ctrl-C ends even a read that blocks.
type input struct{ *io.PipeReader }

func (in input) close() { _ = in.Close() }

func openInput(ctx context.Context, path string) (input, error) {
	if _, err := inputSize(path); err != nil {
		return input{}, err
	}
	r, w := io.Pipe()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		w.CloseWithError(withoutPath(copyFile(w, path)))
	}()
	return input{r}, nil
}

// inputSize returns the size of a regular file, and zero for input that cannot be
// read twice. It fails if path is missing or is a directory.
func inputSize(path string) (int64, error) {
	if path == "-" {
		return 0, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, fileError(path, err)
	case info.IsDir():
		return 0, fmt.Errorf("%s: is a directory; histctl migrate reads those", path)
	case info.Mode().IsRegular():
		return info.Size(), nil
	}
	return 0, nil
}

// copyFile opens the file itself, because opening a named pipe can block too.
func copyFile(w io.Writer, path string) error {
	if path == "-" {
		_, err := io.Copy(w, os.Stdin)
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	_, err = io.Copy(w, f)
	return err
}

func inputName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

// readText returns a file's text, however it was saved.
func readText(ctx context.Context, path string) ([]byte, error) {
	in, err := openInput(ctx, path)
	if err != nil {
		return nil, err
	}
	defer in.close()
	data, err := textfile.ReadAll(in)
	return data, fileError(path, err)
}

func readConversations(ctx context.Context, path string, opts migrations.ReadOptions) iter.Seq2[canonical.Conversation, error] {
	return func(yield func(canonical.Conversation, error) bool) {
		in, err := openHistory(ctx, path)
		if err != nil {
			yield(canonical.Conversation{}, err)
			return
		}
		defer func() { _ = in.Close() }() // it was only read
		migrations.Read(in, inputName(path), opts)(yield)
	}
}

// openHistory opens a regular file as it is, so that a zip can be read. Reading one cannot block.
func openHistory(ctx context.Context, path string) (io.ReadCloser, error) {
	size, err := inputSize(path)
	if err != nil || size == 0 {
		return openInput(ctx, path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	return cancelableFile{f, context.AfterFunc(ctx, func() { _ = f.Close() })}, nil
}

// A cancelableFile is closed when its context ends.
type cancelableFile struct {
	*os.File
	stop func() bool
}

func (f cancelableFile) Close() error {
	f.stop()
	return f.File.Close()
}

// fileError puts a file's name before an error, unless that is nil.
func fileError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", inputName(path), withoutPath(err))
}

func withoutPath(err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one is about some other file
		return e.Err
	}
	return err
}

// withFormatHint adds the flag that names a format to the error for one that could not be detected.
func withFormatHint(err error, flag string) error {
	if errors.Is(err, provider.ErrUndetected) {
		return fmt.Errorf("%w; name the format with %s", err, flag)
	}
	return err
}

// withFromHint adds a value of --from to the error for a history that it would make readable.
func withFromHint(err error) error {
	if ambiguous, ok := errors.AsType[*formats.AmbiguousError](err); ok && len(ambiguous.Readers) > 0 {
		return fmt.Errorf("%w; name the format with --from %s", err, strings.Join(ambiguous.Readers, " or "))
	}
	return err
}

// oneStdin refuses a command line that would read stdin twice.
func oneStdin(paths ...string) error {
	first := slices.Index(paths, "-")
	if first >= 0 && slices.Contains(paths[first+1:], "-") {
		return usagef("only one file can be -")
	}
	return nil
}
