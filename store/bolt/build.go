package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
	"github.com/histstore/histstore/store/memory"
)

const (
	// rebuildSuffix names the file that is to take a database's place. Only
	// the holder of the lock touches it.
	rebuildSuffix = ".rebuild"

	// spacerName is a bucket that reserves three pages at the front of a new
	// file while it is built. The last commit puts the root and the list of free
	// pages there, so a copy of the file that is cut short still has them.
	spacerName = "spacer"

	batchSize = 8 << 20
)

// A builder fills a new file, in batches.
type builder struct {
	db    *bbolt.DB
	batch changes
	size  int
}

// build makes a database of the empty file at path, in the current format
// unless fill adds another version. The result is on disk when it returns.
func build(path string, fill func(*builder) error) (err error) {
	f := &file{path: path, pageSize: pages.NewPageSize}
	if err := f.openDB(bbolt.Options{PageSize: pages.NewPageSize, NoSync: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.close()) }()
	f.db.AllocSize = 0
	b := &builder{db: f.db}
	for _, step := range []func(*builder) error{(*builder).start, fill, (*builder).finish} {
		if err := step(b); err != nil {
			return err
		}
	}
	return errors.Join(f.writeCloseMark(), f.os.Sync())
}

// start writes what package schema puts in an empty store.
func (b *builder) start() error {
	ctx := context.Background()
	empty := memory.New()
	err := errors.Join(
		schema.Prepare(ctx, empty, nil),
		empty.View(ctx, func(r store.Reader) error {
			return r.Scan(store.Range{}, func(key, value []byte) bool {
				b.batch = append(b.batch, change{key: key, stored: pages.Encode(key, value)})
				return true
			})
		}),
		b.db.Update(func(tx *bbolt.Tx) error {
			spacer, err := tx.CreateBucket([]byte(spacerName))
			if err != nil {
				return err
			}
			_, err = tx.CreateBucket([]byte(pages.BucketName))
			return errors.Join(err, spacer.Put([]byte(spacerName), make([]byte, 2*pages.NewPageSize)))
		}),
	)
	if err != nil {
		return err
	}
	return b.flush()
}

// finish frees the spacer, and has one more commit move into its pages.
func (b *builder) finish() error {
	if err := b.flush(); err != nil {
		return err
	}
	if err := b.db.Update(func(tx *bbolt.Tx) error { return tx.DeleteBucket([]byte(spacerName)) }); err != nil {
		return err
	}
	return b.flush()
}

// add takes bytes that stay valid until the build ends.
func (b *builder) add(key, stored []byte) error {
	b.batch = append(b.batch, change{key: key, stored: stored})
	b.size += pages.EntrySize(key, stored)
	if b.size < batchSize {
		return nil
	}
	return b.flush()
}

func (b *builder) flush() error {
	tx, err := b.db.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit
	cs := b.batch
	b.batch = b.batch[:0]
	b.size = 0
	slices.SortFunc(cs, byKey)
	return batch{changes: cs, fillPercent: fillFull}.commit(tx)
}

// buildBeside builds the file that will take the place of path, and returns its name.
func buildBeside(path string, fill func(*builder) error) (string, error) {
	temp := path + rebuildSuffix
	f, err := os.OpenFile(temp, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	if err := errors.Join(f.Close(), build(temp, fill)); err != nil {
		return "", errors.Join(err, os.Remove(temp))
	}
	return temp, nil
}

// createFile leaves a whole, empty database at path, or nothing.
func createFile(path string) error {
	temp, err := buildBeside(path, func(*builder) error { return nil })
	if err != nil {
		return err
	}
	return replace(temp, path)
}

func replace(temp, path string) error {
	if err := os.Rename(temp, path); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return syncDir(filepath.Dir(path))
}

// buildNew leaves a whole database at path, or nothing. It never overwrites.
func buildNew(path string, fill func(*builder) error) error {
	if err := refuseExisting(path); err != nil {
		return err
	}
	f, err := createPartial(path, "*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name()) //nolint:errcheck // gone if it was renamed
	if err := errors.Join(f.Close(), build(f.Name(), fill)); err != nil {
		return err
	}
	// Unlike a rename, a link fails if path has appeared meanwhile.
	if err := os.Link(f.Name(), path); err == nil {
		return errors.Join(os.Remove(f.Name()), syncDir(filepath.Dir(path)))
	}
	if err := refuseExisting(path); err != nil {
		return err
	}
	return replace(f.Name(), path) // the file system has no links
}

// createPartial creates a temporary file on the way to path. Its name ends as pattern says.
func createPartial(path, pattern string) (*os.File, error) {
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-"+pattern)
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", path, withoutPath(err))
	}
	return f, nil
}

func refuseExisting(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	return nil
}

func copyAccess(path string, from fs.FileInfo) error {
	copyOwner(path, from)
	return os.Chmod(path, from.Mode().Perm())
}
