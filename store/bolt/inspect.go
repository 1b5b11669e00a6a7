package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/histstore/histstore/store"
)

// An inspection is what a file at rest says of itself, read without bbolt.
type inspection struct {
	tree   tree
	sealed bool
	faults []error // damage that forbids writing
	fatal  error   // damage that forbids reading too
}

// inspect maps the file at path. The caller must close the result.
func inspect(path string) (*inspection, error) {
	data, err := mapPath(path)
	if err != nil {
		return nil, err
	}
	in := &inspection{tree: tree{image: image{data: data}}}
	if err := guarded(path, in.run); err != nil {
		return nil, errors.Join(err, in.close())
	}
	return in, nil
}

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
	if info, err = f.Stat(); err != nil {
		return nil, err
	}
	if info.Size() > math.MaxInt {
		return nil, errors.New("the file is too large for a 32-bit program")
	}
	return mapFile(f, int(info.Size()))
}

func (in *inspection) close() error { return unmapFile(in.tree.data) }

func (in *inspection) fault(err error) {
	if err != nil {
		in.faults = append(in.faults, err)
	}
}

func (in *inspection) run() error {
	if err := in.findCommit(); err != nil {
		return err
	}
	if err := in.tree.readJournal(); in.fatal == nil {
		in.fatal = err
	} else {
		in.fault(err)
	}
	return nil
}

func (in *inspection) findCommit() error {
	t, r := &in.tree, bytes.NewReader(in.tree.data)
	valid := 0
	for size := uint64(minPageSize); size <= maxPageSize && valid == 0; size *= 2 {
		t.pageSize = size
		t.meta, valid = newestMeta(r, size)
	}
	if valid == 0 {
		t.pageSize = pageSize
		if !in.findLostCommit() {
			return store.ErrNotDatabase
		}
		in.fatal = damage("both meta pages are unreadable")
		return nil
	}
	s, sealed := readSeal(r, t.meta)
	if valid == 1 && !sealed && in.findLostCommit() {
		in.fault(damage("the meta page of the last commit is unreadable"))
		return nil
	}
	if t.pages() < t.meta.highWater {
		in.fault(damage("the file is cut short: it has %d of %d pages", t.pages(), t.meta.highWater))
	}
	in.sealed = sealed
	in.readFreelist(s)
	return in.readRoot(s)
}

// findLostCommit looks for a commit later than the meta's, and if there is one
// makes the tree that commit's.
func (in *inspection) findLostCommit() (found bool) {
	for id := range in.tree.pages() {
		t := tree{image: in.tree.image}
		if txid, err := t.findRoot(id); err == nil && txid > in.tree.meta.txid {
			t.meta = meta{pageSize: t.pageSize, top: id, highWater: t.pages(), txid: txid}
			in.tree, found = t, true
		}
	}
	return found
}

func (in *inspection) readFreelist(s seal) {
	t := &in.tree
	free, err := t.freelist(t.meta.freelist)
	if err == nil {
		err = free.checkOrder(t.meta.highWater)
	}
	if err == nil && in.sealed && free.sum() != s.freeSum {
		err = damage("the list of free pages fails its checksum")
	}
	if err != nil {
		in.fault(err)
		return
	}
	t.free = free
}

func (in *inspection) readRoot(s seal) error {
	t := &in.tree
	_, err := t.findRoot(t.meta.top)
	if errors.Is(err, store.ErrNotDatabase) && !in.sealed {
		return err
	}
	if errors.Is(err, store.ErrNotDatabase) || err == nil && in.sealed && t.root != s.root {
		err = damage("page %d names the wrong root", t.meta.top)
	}
	switch {
	case err == nil:
	case in.sealed && s.root != 0:
		in.fault(err)
		t.root = s.root
	default:
		in.fatal = err
		t.root, t.inline = 0, nil
		t.journaled = !in.sealed // for all that is known
	}
	return nil
}

// auditFreelist makes sure, in a file with no seal, that bbolt will not write
// over a page in use. An id that was damaged and is still in order begins or
// ends a run of consecutive ids, so only those are examined.
func (t *tree) auditFreelist() error {
	free, linked := t.free, *t
	linked.free = nil
	for i := range free.len() {
		id := free.id(i)
		inner := i > 0 && i+1 < free.len() && free.id(i+1)-free.id(i-1) == 2
		if !inner && linked.uses(id) {
			return damage("page %d %w", id, errFreePage)
		}
	}
	return nil
}

// uses reports whether id is a page of the commit, or the overflow of one.
func (t *tree) uses(id uint64) bool {
	for start := id; start >= 2; start-- {
		if u64(t.data[start*t.pageSize:]) != start {
			continue
		}
		b, err := t.extent(start)
		if err != nil || start+uint64(len(b))/t.pageSize <= id {
			return false
		}
		return start == t.meta.top || start == t.meta.freelist || t.links(start)
	}
	return false
}

// links reports whether the page id is on the path to its own first key.
func (t *tree) links(id uint64) bool {
	p, err := t.page(id)
	if err != nil {
		return false
	}
	c := cursor{tree: t}
	_, _ = c.seek(p.key(0)) // the path counts, as far as it goes
	for level := range c.top + 1 {
		if c.path[level].id == id {
			return true
		}
	}
	return false
}
