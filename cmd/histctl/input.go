package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/provider"
)

// An input is a file named on the command line. Ctrl-C ends a read from it, even one that blocks.
type input struct {
	*io.PipeReader
	name string // for messages
	size int64  // zero unless it is a regular file, which can be read again
}

func openInput(ctx context.Context, path string) (*input, error) {
	in := &input{name: inputName(path)}
	if path != "-" {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, fileError(path, err)
		case info.IsDir():
			return nil, fmt.Errorf("%s: is a directory; histctl migrate reads those", path)
		case info.Mode().IsRegular():
			in.size = info.Size()
		}
	}
	var w *io.PipeWriter
	in.PipeReader, w = io.Pipe()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		w.CloseWithError(withoutPath(copyFile(w, path)))
	}()
	return in, nil
}

// copyFile also opens the file, as even that blocks on a named pipe.
func copyFile(w io.Writer, path string) (err error) {
	f := os.Stdin
	if path != "-" {
		if f, err = os.Open(path); err != nil {
			return err
		}
		defer func() { _ = f.Close() }()
	}
	_, err = io.Copy(w, f)
	return err
}

func (in *input) close() { _ = in.Close() }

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

// hint says which flag names a format, if err is for one that could not be detected.
func hint(err error, flag string) error {
	if errors.Is(err, provider.ErrUndetected) {
		return fmt.Errorf("%w; name the format with %s", err, flag)
	}
	return err
}

// oneStdin refuses a command line that would read stdin twice.
func oneStdin(paths ...string) error {
	seen := false
	for _, path := range paths {
		if path == "-" && seen {
			return usagef("only one file can be -")
		}
		seen = seen || path == "-"
	}
	return nil
}
