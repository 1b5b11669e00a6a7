package bolt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// SalvageReport is the account of a [Salvage].
type SalvageReport struct {
	// Entries is the number of entries copied.
	Entries int

	// Uncertain is the number of readable entries that may be outdated or
	// deleted ones, because the file no longer says which pages are in use.
	// They are copied only with Scavenge.
	Uncertain int

	// Faults is what was not readable, each a [*store.CorruptError]. Entries
	// behind a fault are still copied if they can be found another way.
	Faults []error
}

// SalvageOptions are the choices of [Salvage].
type SalvageOptions struct {
	// Scavenge copies uncertain entries too. It is a last resort, as deleted
	// and redacted data may so come back.
	Scavenge bool
}

// Salvage copies every readable, current entry of the database at from into a
// new one, as [Store.Backup] would. It works on files that [Open] refuses as
// damaged, and never changes from. It brings back nothing that was deleted or
// overwritten, unless it is told to scavenge, or reports that the journal which
// a crash left is damaged.
func Salvage(ctx context.Context, from, into string, opts SalvageOptions) (SalvageReport, error) {
	var report SalvageReport
	err := withInspection(ctx, from, func(in *inspection, heartbeat func() error) error {
		if err := checkNotNewer(&reader{snapshot: &in.snapshot}); err != nil {
			return err
		}
		return buildNew(into, func(b *builder) error {
			s := salvager{builder: b, report: &report, takeUncertain: opts.Scavenge}
			if err := s.run(in, heartbeat); err != nil {
				return err
			}
			return s.version.restore(b)
		})
	})
	if err != nil {
		return SalvageReport{}, fmt.Errorf("salvage %s: %w", from, err)
	}
	return report, nil
}

// withInspection holds the file at path for reading while fn runs.
func withInspection(ctx context.Context, path string, fn func(in *inspection, heartbeat func() error) error) error {
	path, err := resolve(path)
	if err != nil {
		return err
	}
	f := &file{path: path}
	l := newLock(path, Options{ReadOnly: true})
	if err := identify(path, l); err != nil {
		return err
	}
	err = l.acquire(ctx, func() (err error) {
		// This is only to take bbolt's lock. Other errors do not matter, as no
		// program can be writing a file that bbolt cannot open.
		if err := f.openDB(bbolt.Options{ReadOnly: true}); isBusy(err) {
			return err
		}
		f.inspected, err = inspect(path)
		return err
	})
	if err == nil {
		err = guarded(path, func() error { return fn(f.inspected, l.heartbeat(ctx)) })
	}
	return errors.Join(err, f.close(), l.release())
}

// A salvager copies the entries of a damaged file to a builder.
type salvager struct {
	*builder
	report        *SalvageReport
	takeUncertain bool
	journal       journal // as much of it as is readable
	certainStored bool    // all entries that are known to be current are in the new file
	version       versionEvidence
}

func (s *salvager) run(in *inspection, heartbeat func() error) (err error) {
	s.journal, err = recoverJournal(in, heartbeat)
	if err != nil {
		return err
	}
	if err := s.journal.changes.eachPut(s.copy); err != nil {
		return err
	}
	s.report.Faults, err = in.Recover(heartbeat, s.keepCurrent, s.keepUncertain)
	return err
}

// recoverJournal returns the journal or, if the file is unreadable, those of its
// entries that are known to be current.
func recoverJournal(in *inspection, heartbeat func() error) (journal, error) {
	if in.Fatal == nil {
		return in.snapshot.journal, nil
	}
	var entries changes
	collect := func(key, stored []byte) error {
		if isJournalKey(key) {
			entries = append(entries, change{key: key, stored: stored})
		}
		return nil
	}
	if _, err := in.Recover(heartbeat, collect, nil); err != nil {
		return journal{}, err
	}
	slices.SortFunc(entries, byKey)
	return parseJournal(entries)
}

func (s *salvager) copy(key, stored []byte) error {
	s.report.Entries++
	s.version.noteCopied(key, stored)
	return s.add(key, stored)
}

// superseded reports whether the journal has a later change of key, or key is the journal's own.
func (s *salvager) superseded(key []byte) bool {
	_, found := s.journal.changes.search(key)
	return found || isJournalKey(key)
}

func (s *salvager) keepCurrent(key, stored []byte) error {
	if s.superseded(key) {
		return nil
	}
	return s.copy(key, stored)
}

// keepUncertain never lets an uncertain entry replace a certain one, or delete any.
func (s *salvager) keepUncertain(key, stored []byte) error {
	if isJournalKey(key) {
		j, err := parseJournal(changes{{key: key, stored: stored}})
		if err != nil {
			return err
		}
		return j.changes.eachPut(s.keepUncertain)
	}
	s.version.noteSeen(key)
	copied, err := s.hasCopied(key)
	if err != nil {
		return err
	}
	if copied || s.superseded(key) {
		return nil
	}
	s.report.Uncertain++
	if !s.takeUncertain {
		return nil
	}
	return s.copy(key, stored)
}

// hasCopied reports whether the new file has key. It is first called after the last
// entry that is known to be current, and sees all of those.
func (s *salvager) hasCopied(key []byte) (copied bool, err error) {
	if !s.certainStored {
		s.certainStored = true
		if err := s.flush(); err != nil {
			return false, err
		}
	}
	err = s.db.View(func(tx *bbolt.Tx) error {
		copied = tx.Bucket([]byte(pages.BucketName)).Get(key) != nil
		return nil
	})
	return copied, err
}
