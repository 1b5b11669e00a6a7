package migrations

import (
	"io"
	"os"
	"path/filepath"
	"slices"
)

const stdin = "-"

// file is one file to migrate, or a path that could not be listed.
type file struct {
	path   string
	size   int64 // -1 if it is unknown
	walked bool  // it was found in a directory or a zip, not named
	err    error

	// entry opens a file that is in a zip. It is nil for any other.
	entry  func() (io.ReadCloser, error)
	limit  int64 // on what an entry inflates to
	folder *folder
}

func (f file) open() (io.ReadCloser, error) {
	switch {
	case f.err != nil:
		return nil, f.err
	case f.entry != nil:
		return f.entry()
	case f.path == stdin:
		return keptOpen{os.Stdin}, nil
	}
	return os.Open(f.path)
}

// keptOpen is a file that is someone else's to close.
type keptOpen struct{ *os.File }

func (keptOpen) Close() error { return nil }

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
	return inFolders(files)
}

// foreignDirs hold no histories. Claude Code keeps long tool output in the second, and macOS adds the third to a zip.
var foreignDirs = []string{".git", "tool-results", "__MACOSX"}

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
