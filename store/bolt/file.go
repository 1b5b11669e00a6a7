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

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// A file is the open database. It lasts until this process yields to another.
type file struct {
	path string
	db   *bbolt.DB
	os   *os.File // db's own

	// inspected is set if the file is not open for writing, by choice or
	// because it is damaged. All reads then see its one snapshot.
	inspected *inspection

	pageSize     uint64
	committed    atomic.Uint64 // the id of the last commit
	journals     journalCache
	hadCloseMark bool // when it was opened
	settled      bool // see [file.settle]
	wrote        bool
	preallocated int64                 // the end of what preallocate wrote
	broken       atomic.Pointer[error] // why db must be reopened before it writes again

	queueMu    sync.Mutex
	queue      []*update
	committing bool
	underWay   map[string]int // the number of updates, by conversation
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
		err = pages.Damage("%w", openErr)
	}
	if err == nil && !readOnly && len(f.inspected.Faults) == 0 {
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

// inspect sets f.inspected, and fails if the file cannot even be read.
func (f *file) inspect(readOnly bool) error {
	in, err := inspect(f.path)
	if err != nil {
		return err
	}
	f.inspected = in
	if in.Fatal != nil {
		return errors.Join(append(in.Faults, in.Fatal)...)
	}
	return guarded(f.path, func() error {
		r := &reader{path: f.path, snapshot: &in.snapshot}
		err := schema.Check(r)
		if e, ok := errors.AsType[*store.CorruptError](err); ok && r.failed {
			in.AddFault(e) // the rest may still be read
			return nil
		}
		willWrite := err == nil && !readOnly && len(in.Faults) == 0
		if willWrite && !in.HasCloseMark {
			in.AddFault(in.snapshot.AuditFreelist())
		}
		return err
	})
}

func (f *file) openForWriting() error {
	m := f.inspected.snapshot.Meta
	f.hadCloseMark = f.inspected.HasCloseMark
	f.journals.put(m.TxID, f.inspected.snapshot.journal)
	if err := f.close(); err != nil {
		return err
	}
	f.pageSize = m.PageSize
	f.committed.Store(m.TxID)
	err := f.openDB(bbolt.Options{InitialMmapSize: initialMapSize})
	if errors.Is(err, syscall.ENOMEM) { // the process has a limit on address space
		err = f.openDB(bbolt.Options{})
	}
	return err
}

func (f *file) close() (err error) {
	if f.wrote && f.broken.Load() == nil {
		// If this fails, the next write flushes the journal.
		_ = f.transact(func(s *snapshot) (batch, error) { return s.planFlush(nil) })
	}
	if f.wrote && f.broken.Load() == nil {
		_ = f.writeCloseMark() // without one, the next open is only slower
	}
	if f.inspected != nil {
		err = f.inspected.close()
	}
	if f.db != nil {
		err = errors.Join(err, f.db.Close())
	}
	f.db = nil
	f.inspected = nil
	f.wrote = false
	return err
}

func (f *file) writeCloseMark() error {
	return f.view(func(s *snapshot) error { return s.WriteCloseMark(f.os) })
}

// view calls fn with the snapshot of the last commit.
func (f *file) view(fn func(*snapshot) error) error {
	return guarded(f.path, func() error {
		if f.inspected != nil {
			return fn(&f.inspected.snapshot)
		}
		tx, s, err := f.begin(false)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // fails only if closed
		return fn(s)
	})
}

// begin starts a transaction, and returns the snapshot that it starts from.
func (f *file) begin(writable bool) (*bbolt.Tx, *snapshot, error) {
	for {
		m, err := f.lastMeta()
		if err != nil {
			return nil, nil, f.withPath(err)
		}
		tx, err := f.db.Begin(writable)
		if err != nil {
			return nil, nil, f.withPath(err)
		}
		if !writable && uint64(tx.ID()) != m.TxID { // a commit came between
			_ = tx.Rollback()
			continue
		}
		s, err := f.snapshotOf(m)
		if err != nil {
			_ = tx.Rollback()
			return nil, nil, f.withPath(err)
		}
		return tx, s, nil
	}
}

// metaAttempts is how often a meta page is read before it counts as damaged. A
// read may meet a write half way.
const metaAttempts = 3

// lastMeta notices damage done to the meta pages while the file is open. bbolt
// would go back one commit in silence, or panic with its locks held.
func (f *file) lastMeta() (pages.Meta, error) {
	committed := f.committed.Load()
	for range metaAttempts {
		m, valid := pages.NewestMeta(f.os, f.pageSize)
		if valid > 0 && m.TxID >= committed {
			return m, nil
		}
	}
	return pages.Meta{}, pages.LostMeta()
}

// snapshotOf must run in a transaction, which keeps bbolt's mapping in place.
func (f *file) snapshotOf(m pages.Meta) (*snapshot, error) {
	data := mappedBytes(f.db.Info().Data, int(m.Size()))
	s := new(snapshot)
	err := guarded(f.path, func() (err error) {
		s.Snapshot, err = pages.Open(data, m)
		if err != nil {
			return err
		}
		s.journal, err = f.journals.get(&s.Snapshot)
		return err
	})
	return s, err
}

func (f *file) withPath(err error) error { return fmt.Errorf("%s: %w", f.path, err) }
