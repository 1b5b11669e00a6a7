package bolt

import (
	"io/fs"
	"os"
	"syscall"
	"unsafe"
)

// initialMapSize is zero because Windows grows a file to the size of its mapping.
const initialMapSize = 0

func mapFile(f *os.File, size int) ([]byte, error) {
	mapping, err := syscall.CreateFileMapping(syscall.Handle(f.Fd()), nil, syscall.PAGE_READONLY, 0, 0, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateFileMapping", err)
	}
	defer syscall.CloseHandle(mapping) //nolint:errcheck // the view outlives it
	address, err := syscall.MapViewOfFile(mapping, syscall.FILE_MAP_READ, 0, 0, uintptr(size))
	if err != nil {
		return nil, os.NewSyscallError("MapViewOfFile", err)
	}
	return mappedBytes(address, size), nil
}

func unmapFile(data []byte) error {
	return os.NewSyscallError("UnmapViewOfFile", syscall.UnmapViewOfFile(uintptr(unsafe.Pointer(&data[0]))))
}

// syncDir does nothing: Windows cannot sync a directory.
func syncDir(string) error { return nil }

// copyOwner does nothing: a new file inherits its directory's permissions.
func copyOwner(string, fs.FileInfo) {}
