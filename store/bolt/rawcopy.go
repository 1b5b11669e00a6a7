package bolt

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
)

// A rawCopy is a temporary copy of the file's bytes, on which long work keeps nobody waiting.
//
// It is made in two rounds. The first copies the file part by part while others write, so its
// result is torn. The second is one transaction, which copies only what differs.
type rawCopy struct {
	file    *os.File
	mapping []byte
}

const (
	partSize    = 4 << 20  // what one transaction of the first round reads
	compareSize = 64 << 10 // what the second round compares at a time
)

// newRawCopy makes an empty one beside path. The caller must close it.
func newRawCopy(path string) (*rawCopy, error) {
	f, err := createPartial(path, "raw-*")
	if err != nil {
		return nil, err
	}
	// It will hold deleted bytes, and without a name it cannot outlive a killed process.
	_ = os.Remove(f.Name()) // Windows refuses
	return &rawCopy{file: f}, nil
}

func (c *rawCopy) close() (err error) {
	if c.mapping != nil {
		err = unmapFile(c.mapping)
	}
	err = errors.Join(err, c.file.Close())
	_ = os.Remove(c.file.Name()) // gone already, except on Windows
	return err
}

// readInParts writes the file's bytes to w, and holds the file only while it reads a part.
// It ends early at bytes that it cannot read, and leaves it to later work to report them.
func (s *Store) readInParts(ctx context.Context, w io.Writer) error {
	info, err := os.Stat(s.path)
	if err != nil {
		return nil
	}
	part := make([]byte, min(partSize, info.Size()))
	for offset := int64(0); offset < info.Size(); offset += partSize {
		f, err := s.enterToRead(ctx)
		if err != nil {
			return err
		}
		n, readErr := f.os.ReadAt(part, offset)
		s.leaveRead()
		if _, err := w.Write(part[:n]); err != nil || readErr != nil {
			return err
		}
	}
	return nil
}

// catchUp is the second round. It returns the last commit of s, as it lies in the copy.
func (c *rawCopy) catchUp(ctx context.Context, s *Store) (*snapshot, error) {
	f, err := s.enterToRead(ctx)
	if err != nil {
		return nil, err
	}
	defer s.leaveRead()
	var copied *snapshot
	err = f.view(func(last *snapshot) (err error) {
		if err := c.match(last.Bytes(), s.lock.heartbeat(ctx)); err != nil {
			return err
		}
		c.mapping, err = mapFile(c.file, len(last.Bytes()))
		copied = &snapshot{Snapshot: last.In(c.mapping), journal: last.journal}
		return err
	})
	return copied, err
}

// match makes the copy begin with data, and writes only where it differs.
func (c *rawCopy) match(data []byte, heartbeat func() error) error {
	buffer := make([]byte, compareSize)
	var offset int64
	for want := range slices.Chunk(data, compareSize) {
		got := buffer[:len(want)]
		n, err := c.file.ReadAt(got, offset)
		if err != nil || !bytes.Equal(got[:n], want) {
			copy(got, want) // so that a fault in data happens here, where it is guarded
			_, err = c.file.WriteAt(got, offset)
		}
		if err := errors.Join(err, heartbeat()); err != nil {
			return err
		}
		offset += int64(len(want))
	}
	return nil
}
