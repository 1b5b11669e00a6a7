package bolt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"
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
	err := withInspection(ctx, from, func(in *inspection, beat func() error) error {
		if err := checkNotNewer(&reader{tree: &in.tree}); err != nil {
			return err
		}
		return buildNew(into, func(b *builder) error {
			s := salvager{builder: b, report: &report, takeUncertain: opts.Scavenge}
			if err := s.run(in, beat); err != nil {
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
func withInspection(ctx context.Context, path string, fn func(in *inspection, beat func() error) error) error {
	path, err := resolve(path)
	if err != nil {
		return err
	}
	f, l := &file{path: path}, newLock(path, Options{ReadOnly: true})
	if err := identify(path, l); err != nil {
		return err
	}
	err = l.acquire(ctx, func() (err error) {
		// For its lock only: what bbolt cannot open, it cannot be writing.
		if err := f.openDB(bbolt.Options{ReadOnly: true}); isBusy(err) {
			return err
		}
		f.rest, err = inspect(path)
		return err
	})
	if err == nil {
		err = guarded(path, func() error { return fn(f.rest, l.heartbeat(ctx)) })
	}
	return errors.Join(err, f.close(), l.release())
}

type salvager struct {
	*builder
	report        *SalvageReport
	takeUncertain bool
	journal       journal // what is left of it
	version       versionEvidence
}

func (s *salvager) run(in *inspection, beat func() error) (err error) {
	if s.journal = in.tree.journal; in.fatal != nil {
		if s.journal, err = gatherJournal(in, beat); err != nil {
			return err
		}
	}
	for _, c := range s.journal.changes {
		if c.stored != nil && err == nil {
			err = s.copy(c.key, c.stored)
		}
	}
	if err == nil {
		s.report.Faults, err = survey(in, beat, s.keep, func(w *walk) error {
			if err := s.flush(); err != nil {
				return err
			}
			return w.visitUnlinked(s.keepUncertain)
		})
	}
	return err
}

// survey gives keep each entry that is known to be current. It calls doubt if some pages may or may not be.
func survey(in *inspection, beat func() error, keep func(key, stored []byte) error, doubt func(*walk) error) (faults []error, err error) {
	w := newWalk(&in.tree, beat, keep)
	w.fault(in.faults...)
	w.fault(in.fatal)
	if err := w.run(); err != nil {
		return nil, err
	}
	w.fault(w.checkAccounts())
	switch {
	case !w.brokenLink:
	// A leaf that is not free is current, whether or not a link leads to it.
	case in.tree.free != nil && (in.sealed || !w.freeLink):
		err = w.visitUnlinked(keep)
	default:
		err = doubt(w)
	}
	return w.faults, err
}

func gatherJournal(in *inspection, beat func() error) (journal, error) {
	var entries changes
	_, err := survey(in, beat, func(key, stored []byte) error {
		if inJournal(key) {
			entries = append(entries, change{key: key, stored: stored})
		}
		return nil
	}, func(*walk) error { return nil })
	if err != nil {
		return journal{}, err
	}
	slices.SortFunc(entries, byKey)
	return parseJournal(entries)
}

func (s *salvager) copy(key, stored []byte) error {
	s.report.Entries++
	s.version.noteCopied(key)
	return s.add(key, stored)
}

// outdated reports whether the journal has a later word on key, or key is its own.
func (s *salvager) outdated(key []byte) bool {
	_, found := s.journal.changes.search(key)
	return found || inJournal(key)
}

func (s *salvager) keep(key, stored []byte) error {
	if s.outdated(key) {
		return nil
	}
	return s.copy(key, stored)
}

// keepUncertain never lets an uncertain entry replace a certain one, or delete any.
func (s *salvager) keepUncertain(key, stored []byte) error {
	if inJournal(key) {
		j, err := parseJournal(changes{{key: key, stored: stored}})
		for _, c := range j.changes {
			if c.stored != nil && err == nil {
				err = s.keepUncertain(c.key, c.stored)
			}
		}
		return err
	}
	s.version.noteSeen(key)
	copied := false
	err := s.db.View(func(tx *bbolt.Tx) error {
		copied = tx.Bucket([]byte(bucketName)).Get(key) != nil
		return nil
	})
	if err != nil || copied || s.outdated(key) {
		return err
	}
	s.report.Uncertain++
	if !s.takeUncertain {
		return nil
	}
	return s.copy(key, stored)
}

// visitUnlinked reads each page that is neither reached nor free as a leaf.
// Its header may be what is damaged, so the checksums alone decide.
func (w *walk) visitUnlinked(keep func(key, stored []byte) error) error {
	t := w.tree
	for id := uint64(2); id < w.end(); id++ {
		if !w.unaccounted(id) {
			continue
		}
		p := page{id: id, data: t.data[id*t.pageSize : t.pages()*t.pageSize], leaf: true}
		if err := errors.Join(w.beat(), w.carve(&p, keep)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) carve(p *page, keep func(key, stored []byte) error) error {
	// The first offset is the size of the table, and so a second count.
	count := max(u16(p.data[10:]), u32(p.element(0)[4:])/elementSize)
	for i := range int(min(count, (w.tree.pageSize-headerSize)/elementSize)) {
		key, stored := p.raw(i)
		if !keyMatches(key, stored) {
			continue
		}
		if _, err := decode(key, stored); err != nil {
			continue
		}
		_, _, end := p.span(i)
		w.reach(p.id, int(end))
		if err := keep(key, stored); err != nil {
			return err
		}
	}
	return nil
}
