package bolt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
)

// A file is the database, for one spell during which this process holds it.
type file struct {
	path string
	db   *bbolt.DB
	os   *os.File // db's own

	// rest is set if the file is not open for writing, by choice or because
	// it is damaged. All reads then see its one tree.
	rest *inspection

	pageSize  uint64
	committed atomic.Uint64 // the id of the last commit
	journals  journals
	wrote     bool
	prepared  int64                 // the end of what prepareRoom wrote
	broken    atomic.Pointer[error] // why db must be reopened before it writes again

	queueMu    sync.Mutex
	queue      []*update
	committing bool
	claims     map[string]int // the updates under way, by conversation
}

// openFile opens an existing database. It fails with bbolt's ErrTimeout at
// once if another program has it open.
func openFile(path string, readOnly bool) (*file, error) {
	f := &file{path: path}
	// The lock that comes with this keeps writers out during the inspection.
	// Any other error of bbolt's is better explained by the inspection.
	openErr := f.openDB(bbolt.Options{ReadOnly: true})
	if isBusy(openErr) {
		return nil, openErr
	}
	err := f.inspect(readOnly)
	if err == nil && openErr != nil {
		err = damage("%w", openErr)
	}
	if err == nil && !readOnly && len(f.rest.faults) == 0 {
		err = f.openForWriting()
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *file) openDB(opts bbolt.Options) (err error) {
	opts.Timeout = time.Nanosecond // one try
	opts.NoStatistics = true
	opts.OpenFile = func(name string, flag int, mode fs.FileMode) (_ *os.File, err error) {
		f.os, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return f.os, err
	}
	f.db, err = bbolt.Open(f.path, 0, &opts)
	return err
}

func (f *file) inspect(readOnly bool) (err error) {
	if f.rest, err = inspect(f.path); err != nil {
		return err
	}
	in := f.rest
	if in.fatal != nil {
		return errors.Join(append(in.faults, in.fatal)...)
	}
	return guarded(f.path, func() error {
		r := &reader{path: f.path, tree: &in.tree}
		err := schema.Check(r)
		if e, ok := errors.AsType[*store.CorruptError](err); ok && r.failed {
			in.fault(e) // the rest may still be read
			return nil
		}
		if err == nil && !readOnly && !in.sealed && len(in.faults) == 0 {
			in.fault(in.tree.auditFreelist())
		}
		return err
	})
}

func (f *file) openForWriting() error {
	m := f.rest.tree.meta
	f.journals.keep(m.txid, f.rest.tree.journal)
	if err := f.close(); err != nil {
		return err
	}
	f.pageSize = m.pageSize
	f.committed.Store(m.txid)
	err := f.openDB(bbolt.Options{InitialMmapSize: initialMapSize})
	if errors.Is(err, syscall.ENOMEM) { // address space is rationed
		err = f.openDB(bbolt.Options{})
	}
	return err
}

func (f *file) close() (err error) {
	if f.wrote && f.broken.Load() == nil {
		_ = f.transact(func(t *tree) (batch, error) { return t.settle(nil) }) // else the next write does
	}
	if f.wrote && f.broken.Load() == nil {
		_ = f.writeSeal() // without one, the next open is only slower
	}
	if f.rest != nil {
		err = f.rest.close()
	}
	if f.db != nil {
		err = errors.Join(err, f.db.Close())
	}
	f.db, f.rest, f.wrote = nil, nil, false
	return err
}

func (f *file) writeSeal() error {
	return f.view(func(t *tree) error {
		if t.free == nil || t.journaled {
			return nil
		}
		_, err := f.os.WriteAt(seal{t.root, t.free.sum()}.encode(t.meta), int64(sealOffset(t.meta)))
		return err
	})
}

// view calls fn with the tree of the last commit.
func (f *file) view(fn func(*tree) error) error {
	return guarded(f.path, func() error {
		if f.rest != nil {
			return fn(&f.rest.tree)
		}
		tx, t, err := f.begin(false)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // fails only if closed
		return fn(t)
	})
}

// begin starts a transaction, and returns the tree that it starts from.
func (f *file) begin(writable bool) (*bbolt.Tx, *tree, error) {
	for {
		m, err := f.lastMeta()
		if err != nil {
			return nil, nil, f.named(err)
		}
		tx, err := f.db.Begin(writable)
		if err != nil {
			return nil, nil, f.named(err)
		}
		if !writable && uint64(tx.ID()) != m.txid { // a commit came between
			_ = tx.Rollback()
			continue
		}
		t, err := f.treeOf(m)
		if err != nil {
			_ = tx.Rollback()
			return nil, nil, f.named(err)
		}
		return tx, t, nil
	}
}

// lastMeta notices damage done to the meta pages while the file is open. bbolt
// would go back one commit in silence, or panic with its locks held.
func (f *file) lastMeta() (meta, error) {
	committed := f.committed.Load()
	for range 3 { // a read may meet a write half way
		if m, valid := newestMeta(f.os, f.pageSize); valid > 0 && m.txid >= committed {
			return m, nil
		}
	}
	return meta{}, damage("the meta page of the last commit is unreadable")
}

// treeOf must run in a transaction, which keeps bbolt's mapping in place.
func (f *file) treeOf(m meta) (*tree, error) {
	t := &tree{meta: m, image: image{mappedBytes(f.db.Info().Data, int(m.highWater*m.pageSize)), m.pageSize}}
	return t, guarded(f.path, func() error {
		t.free, _ = t.freelist(m.freelist) // reads can do without
		_, err := t.findRoot(m.top)
		if errors.Is(err, store.ErrNotDatabase) {
			return damage("page %d names the wrong root", m.top)
		}
		if err == nil && !f.journals.recall(t) {
			err = t.readJournal()
		}
		return err
	})
}

// mappedBytes returns memory that is outside Go's heap, and so never moves.
func mappedBytes(address uintptr, size int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}

func (f *file) named(err error) error { return fmt.Errorf("%s: %w", f.path, err) }
