package migrations

import "io"

// A meter counts what is read, until the reading is canceled.
type meter struct {
	*reading
	r io.Reader
}

func (m meter) Read(p []byte) (int, error) {
	return m.count(func() (int, error) { return m.r.Read(p) })
}

func (r *reading) count(read func() (int, error)) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := read()
	r.done.Add(int64(n))
	return n, err
}

// meterAt is a [meter] for a file that is read in any order.
type meterAt struct {
	*reading
	r io.ReaderAt
}

func (m meterAt) ReadAt(p []byte, offset int64) (int, error) {
	return m.count(func() (int, error) { return m.r.ReadAt(p, offset) })
}
