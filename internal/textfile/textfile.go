// Package textfile reads files as people save them: compressed with gzip, in
// UTF-16 or UTF-32, or with a byte order mark. It goes by content, never by name.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/histstore/histstore/internal/stored"
)

const (
	byteOrderMark = "\uFEFF"
	// maxValue is the size of the largest document, which is held in memory.
	maxValue = 1 << 30
)

var errValueSize = fmt.Errorf("%w: one document is over the limit of 1 GiB", stored.ErrTooLarge)

// NewReader returns the text of r in UTF-8, without a byte order mark. Bytes
// that are in none of the other encodings pass unchanged, binary ones too.
func NewReader(r io.Reader) (io.Reader, error) {
	in := bufio.NewReader(r)
	if bytes.HasPrefix(head(in), []byte("\x1f\x8b")) {
		z, err := gzip.NewReader(in)
		if err != nil {
			return nil, damaged(err)
		}
		in = bufio.NewReader(inflater{z})
	}
	if enc := wide(head(in)); enc != nil {
		in = bufio.NewReader(enc.NewDecoder().Reader(in))
	}
	if bytes.HasPrefix(head(in), []byte(byteOrderMark)) {
		_, _ = in.Discard(len(byteOrderMark)) // they are buffered
	}
	return in, nil
}

// head returns the first bytes. A reader that fails here fails again when it is read.
func head(in *bufio.Reader) []byte {
	b, _ := in.Peek(4)
	return b
}

// wide knows UTF-16 with no mark by its zero bytes, as JSON begins with two ASCII characters.
func wide(b []byte) encoding.Encoding {
	s := string(b)
	switch {
	case s == "\xff\xfe\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case s == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case strings.HasPrefix(s, "\xff\xfe"), len(b) == 4 && b[0] != 0 && b[1] == 0 && b[2] != 0 && b[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(s, "\xfe\xff"), len(b) == 4 && b[0] == 0 && b[1] != 0 && b[2] == 0 && b[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// inflater keeps a cut archive from looking like cut JSON.
type inflater struct{ gzip io.Reader }

func (z inflater) Read(p []byte) (int, error) {
	n, err := z.gzip.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a Reader returns io.EOF itself
		err = damaged(err)
	}
	return n, err
}

func damaged(err error) error { return fmt.Errorf("the gzip data is damaged or cut short: %w", err) }

// ReadAll returns all that [NewReader] gives. Line endings stay as they are.
// Text that begins as JSON is refused as soon as it passes a limit of [Values].
func ReadAll(r io.Reader) ([]byte, error) {
	text, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	s := scanner{in: text}
	var parts [][]byte
	var shape shape
	checking := true
	for size := 0; s.fill(); s.rest = "" {
		if size == 0 {
			checking = strings.IndexAny(strings.TrimLeft(s.rest, space), "{[") == 0
		}
		if size += len(s.rest); size > maxValue {
			return nil, errValueSize
		}
		if checking {
			if _, err := shape.scan(s.rest); isLimit(err) {
				return nil, err
			} else if err != nil || shape.depth == 0 {
				checking = false
			}
		}
		parts = append(parts, []byte(s.rest))
	}
	return bytes.Join(parts, nil), s.failure()
}
