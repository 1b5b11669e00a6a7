// Package textfile reads files as people save them: compressed with gzip or zstd, or
// with a byte order mark of UTF-8 or UTF-16. It goes by content, never by name.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/histstore/histstore/internal/stored"
)

const (
	readSize = 64 << 10
	// maxValue is the size of the largest document, which is held in memory.
	maxValue = 1 << 30
)

var errValueSize = fmt.Errorf("%w: one document is over the limit of 1 GiB", stored.ErrTooLarge)

// NewReader returns the text of r, without a byte order mark. UTF-16 that has a mark
// becomes UTF-8. All other bytes pass unchanged, even invalid or binary ones.
func NewReader(r io.Reader) (io.Reader, error) {
	data, err := decompress(r)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(data, unicode.BOMOverride(transform.Nop)), nil
}

// ReadAll returns all that [NewReader] gives. Line endings stay as they are.
// Text that begins as JSON is refused as soon as it passes a limit of [Values].
func ReadAll(r io.Reader) ([]byte, error) {
	text, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	in := buffer{in: text}
	var parts [][]byte
	var end boundary
	size := 0
	inValue := false // the text began as JSON, and its first value goes on
	for in.fill() {
		part := in.take(len(in.rest))
		if size == 0 {
			inValue = opensValue(strings.TrimLeft(part, space))
		}
		size += len(part)
		if size > maxValue {
			return nil, errValueSize
		}
		if inValue {
			_, err := end.scan(part)
			if IsLimit(err) {
				return nil, err
			}
			inValue = err == nil && !end.found()
		}
		parts = append(parts, []byte(part))
	}
	return bytes.Join(parts, nil), in.failure()
}
