package bolt

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"unsafe"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// mapPath maps the file at path for reading. The caller must unmap it.
func mapPath(path string) ([]byte, error) {
	info, err := os.Stat(path) // first, as opening a pipe would block
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%w: not a regular file", store.ErrNotDatabase)
	case info.Size() == 0:
		return nil, fmt.Errorf("%w: the file is empty", store.ErrNotDatabase)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	info, err = f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > math.MaxInt {
		return nil, errors.New("the file is too large for a 32-bit program")
	}
	return mapFile(f, int(info.Size()))
}

// mappedBytes returns memory that is outside Go's heap, and so never moves.
func mappedBytes(address uintptr, size int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}

// guarded runs fn, which reads mapped memory. If the file has shrunk or the
// disk cannot deliver it, the memory fault becomes an error.
func guarded(path string, fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%s: %w", path, pages.Damage("the file was cut short, or cannot be read"))
		default:
			panic(p)
		}
	}()
	return fn()
}
