package media

import (
	"encoding/base64"
	"io"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// A file gives the bytes of an attachment. Of base64 it decodes only those that are asked for.
type file struct {
	decoded  []byte // all of them, if it is not base64
	data     string // on one line, with no padding
	encoding *base64.Encoding
	size     int64
	invalid  bool // some of what was read is no base64
}

func open(data string) *file {
	f := &file{encoding: base64.RawStdEncoding}
	switch spelling := SpellingOf(data); {
	case spelling.Loose:
		data = respell(data)
	case spelling.URLSafe:
		f.encoding = base64.RawURLEncoding
	}
	f.data = strings.TrimRight(data, "=")
	f.size = int64(len(f.data)) * 3 / 4
	return f
}

// at returns the n bytes at an offset, or as many of them as can be read.
func (f *file) at(offset, n int64) []byte {
	if offset < 0 || offset >= f.size {
		return nil
	}
	end := min(offset+n, f.size)
	if f.decoded != nil {
		return f.decoded[offset:end:end]
	}
	groups := f.data[offset/3*4 : min((end+2)/3*4, int64(len(f.data)))]
	decoded, err := f.encoding.AppendDecode(nil, jsonx.Bytes(groups))
	skip := offset % 3
	if err != nil || int64(len(decoded)) < skip+end-offset {
		f.invalid = true
		return nil
	}
	return decoded[skip:][:end-offset]
}

// tail returns the last n bytes.
func (f *file) tail(n int64) []byte { return f.at(max(f.size-n, 0), n) }

// ReadAt implements [io.ReaderAt].
func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	n := copy(p, f.at(offset, int64(len(p))))
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// from returns a reader of the bytes from an offset on.
func (f *file) from(offset int64) *io.SectionReader {
	return io.NewSectionReader(f, offset, f.size-offset)
}
