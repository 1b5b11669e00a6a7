package textfile

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// maxWindow bounds the memory of a zstd stream. It is the most that the zstd command takes unasked.
	maxWindow = 128 << 20
)

// decompress returns the contents of r if it is in gzip or zstd, and otherwise its own bytes.
func decompress(r io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(r, readSize)
	start, _ := in.Peek(len(zstdMagic)) // a reader that fails here fails again when it is read
	var z decompressor
	var err error
	switch {
	case strings.HasPrefix(string(start), gzipMagic):
		z.name = "gzip"
		z.data, err = gzip.NewReader(in)
	case string(start) == zstdMagic:
		z.name = "zstd"
		// With no concurrency the decoder starts no goroutine, and need not be closed.
		z.data, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	default:
		return in, nil
	}
	if err != nil {
		return nil, z.damaged(err)
	}
	return z, nil
}

// A decompressor names its format in its errors, so that a cut archive does not look like cut JSON.
type decompressor struct {
	name string
	data io.Reader
}

func (z decompressor) Read(p []byte) (int, error) {
	n, err := z.data.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a Reader returns io.EOF itself
		err = z.damaged(err)
	}
	return n, err
}

func (z decompressor) damaged(err error) error {
	return fmt.Errorf("the %s data is damaged or cut short: %w", z.name, err)
}
