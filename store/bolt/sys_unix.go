//go:build unix

package bolt

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"syscall"
)

// initialMapSize is address space, not memory: 16 GiB, or 256 MiB in a 32-bit
// program. A commit that outgrows the mapping has to wait for all readers.
const initialMapSize = 256 << 20 << (strconv.IntSize / 64 * 6)

func mapFile(f *os.File, size int) ([]byte, error) {
	data, err := syscall.Mmap(int(f.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_SHARED)
	return data, os.NewSyscallError("mmap", err)
}

func unmapFile(data []byte) error { return os.NewSyscallError("munmap", syscall.Munmap(data)) }

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// copyOwner keeps a command run by root from locking the app out of its files.
// Other users may not give files away, so failure is no error.
func copyOwner(path string, from fs.FileInfo) {
	stat, ok := from.Sys().(*syscall.Stat_t)
	if !ok {
		return
	}
	if err := os.Lchown(path, int(stat.Uid), int(stat.Gid)); err != nil {
		_ = os.Lchown(path, -1, int(stat.Gid)) // the group alone
	}
}
