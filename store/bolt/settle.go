package bolt

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// settle makes sure that the disk has the commit last, before the first update after opening
// builds on it. A failed sync or a killed process can leave a commit, or the file's name, only
// in the system's cache. A power loss would then take later updates with it, or bring back
// the commit before, whose pages have been reused.
//
// Only the goroutine that commits may call it.
func (f *file) settle(last pages.Meta) error {
	if f.settled {
		return nil
	}
	if !f.hadCloseMark { // a mark is written only after a commit that was synced
		// The system may not try a failed write again, so a sync alone is not enough.
		if err := pages.RewriteMeta(f.os, last); err != nil {
			return err
		}
		if err := f.os.Sync(); err != nil {
			return err
		}
	}
	if err := syncDir(filepath.Dir(f.path)); err != nil && !isNeverSynced(err) {
		return err
	}
	f.settled = true
	return nil
}

// isNeverSynced reports whether err is that of a directory which this process cannot sync at all.
func isNeverSynced(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}
