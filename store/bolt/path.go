package bolt

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// resolve makes path absolute and follows its symbolic links, so that every
// spelling of a file has the same side files. The file need not exist.
func resolve(path string) (string, error) {
	if path == "" {
		return "", fs.ErrNotExist
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return resolveMissing(path)
	}
	if err != nil {
		return "", withoutPath(err)
	}
	return filepath.Abs(resolved)
}

// resolveMissing is resolve for a file that does not exist, or a link to one.
func resolveMissing(path string) (string, error) {
	dir, name := filepath.Split(path)
	dir, err := filepath.EvalSymlinks(dir + ".")
	if err != nil {
		return "", withoutPath(err)
	}
	path = filepath.Join(dir, name)
	target, err := os.Readlink(path)
	if err != nil {
		return filepath.Abs(path) // it is no link
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return resolve(target)
}

// identify makes sure that path is a database before it is given side files.
func identify(path string, l *lock) error {
	info, err := os.Stat(path)
	if err != nil {
		return withoutPath(err)
	}
	if l.exists() {
		return nil
	}
	in, err := inspect(path)
	if err != nil && l.exists() {
		return nil // another process began to write meanwhile
	}
	if err != nil {
		return withoutPath(err)
	}
	l.createLike(info)
	return in.close()
}

// withoutPath is for errors that are about to be given the path.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
