//go:build amd64 || arm64

package systemtest

import (
	"math/rand/v2"
	"slices"
)

// An inode identifies a file. Zero is no file.
type inode uint64

type eventKind int

const (
	printed eventKind = iota
	wrote
	syncedFile
	syncedDirectory
	ignoredSync
)

// An event is one system call of a recorded run.
type event struct {
	kind   eventKind
	file   inode
	size   int64 // of the file, before the call
	offset int64
	data   []byte
	failed bool  // a sync gave an error
	named  inode // the file that had the database's name
}

func (e event) isSync() bool { return e.kind != printed && e.kind != wrote }

const sectorSize = 512

// A disk replays events, and tells what a power loss may leave. It promises only that
// a sector is written whole, and that what was synced stays.
type disk struct {
	random *rand.Rand
	files  map[inode]*diskFile
	names  []inode // each file that has had the database's name since the directory was synced
}

type diskFile struct {
	synced   []byte
	unsynced []event // writes
	size     int64   // as the process sees it
}

func newDisk(r *rand.Rand) *disk {
	return &disk{random: r, files: map[inode]*diskFile{}, names: []inode{0}}
}

func (d *disk) apply(e event) {
	if !slices.Contains(d.names, e.named) {
		d.names = append(d.names, e.named)
	}
	switch e.kind {
	case wrote:
		f := d.file(e.file)
		f.unsynced = append(f.unsynced, e)
		f.size = max(e.size, e.offset+int64(len(e.data)))
	case syncedFile:
		f := d.file(e.file)
		f.size = e.size
		share := 1.0
		if e.failed {
			share = d.randomShare()
		}
		f.synced = d.image(f, f.size, share)
		f.unsynced = nil // even after a failure: Linux does not try them again
	case syncedDirectory:
		if !e.failed {
			d.names = []inode{e.named}
		}
	}
}

func (d *disk) file(id inode) *diskFile {
	if d.files[id] == nil {
		d.files[id] = new(diskFile)
	}
	return d.files[id]
}

// afterPowerLoss returns what may be found under the database's name if the power fails now.
func (d *disk) afterPowerLoss() (image []byte, exists bool) {
	id := pick(d.random, d.names...)
	if id == 0 {
		return nil, false
	}
	f := d.file(id)
	size := pick(d.random, f.size, int64(len(f.synced)))
	return d.image(f, size, d.randomShare()), true
}

// image returns size bytes of f, with a share of its unsynced sectors.
func (d *disk) image(f *diskFile, size int64, share float64) []byte {
	image := make([]byte, size)
	copy(image, f.synced)
	for _, w := range f.unsynced {
		end := min(w.offset+int64(len(w.data)), size)
		for from := w.offset; from < end; {
			to := min(from-from%sectorSize+sectorSize, end)
			if d.random.Float64() < share {
				copy(image[from:to], w.data[from-w.offset:])
			}
			from = to
		}
	}
	return image
}

func (d *disk) randomShare() float64 { return pick(d.random, 0, 0.1, 0.5, 0.9, 1) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
