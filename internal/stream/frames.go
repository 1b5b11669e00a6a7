package stream

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/histstore/histstore/internal/stored"
)

// A frame is a prelude (its length, its headers' length, their checksum),
// headers, a payload, and the checksum of all that.
const (
	preludeSize  = 12
	checksumSize = 4
)

// nextFrame reads an event in the binary framing of AWS.
func (s *source) nextFrame() (event, error) {
	rawHeaders, payload, err := s.frame()
	if err != nil {
		return event{}, err
	}
	headers, ok := parseHeaders(rawHeaders)
	if !ok {
		return event{}, s.damaged("its headers are malformed")
	}
	switch headers[":message-type"] {
	case "error":
		return event{}, &Error{headers[":error-code"], headers[":error-message"]}
	case "exception":
		e, err := s.parse("error", payload)
		return event{}, cmp.Or(err, error(describe(e.data, headers[":exception-type"])))
	}
	e, err := s.parse(headers[":event-type"], payload)
	if e.name != "chunk" {
		return e, err
	}
	// InvokeModel wraps the model's own events.
	inner, err := base64.StdEncoding.DecodeString(e.data.Get("bytes").Str())
	if err != nil {
		return event{}, s.damaged("its chunk is not base64")
	}
	return s.parse("", inner)
}

func (s *source) frame() (headers, payload []byte, err error) {
	prelude, err := s.in.Peek(preludeSize)
	switch {
	case len(prelude) == 0:
		return nil, nil, ended(err)
	case err != nil:
		return nil, nil, broken(err)
	case !checksummed(prelude):
		return nil, nil, s.damaged("the checksum of its lengths is wrong")
	}
	size, headerSize := int64(binary.BigEndian.Uint32(prelude)), int64(binary.BigEndian.Uint32(prelude[4:]))
	if size > stored.MaxTurnSize {
		return nil, nil, errTooLarge
	}
	if size < preludeSize+headerSize+checksumSize {
		return nil, nil, s.damaged("it is shorter than its headers")
	}
	var frame bytes.Buffer // grows with the bytes that come, not with the length that was claimed
	if _, err := io.CopyN(&frame, s.in, size); err != nil {
		return nil, nil, broken(err)
	}
	if !checksummed(frame.Bytes()) {
		return nil, nil, s.damaged("its checksum is wrong")
	}
	body := frame.Bytes()[preludeSize : size-checksumSize]
	return body[:headerSize], body[headerSize:], nil
}

func (s *source) damaged(how string) error {
	return fmt.Errorf("binary event frame %d is damaged: %s", s.count, how)
}

func checksummed(b []byte) bool {
	n := len(b) - checksumSize
	return crc32.ChecksumIEEE(b[:n]) == binary.BigEndian.Uint32(b[n:])
}

// valueSizes holds the size of a header's value by its type; -1 means that a length comes first.
var valueSizes = [...]int{0, 0, 1, 2, 4, 8, -1, -1, 8, 16}

func parseHeaders(b []byte) (map[string]string, bool) {
	headers := map[string]string{}
	for len(b) > 0 {
		end := 1 + int(b[0])
		if end >= len(b) || int(b[end]) >= len(valueSizes) {
			return nil, false
		}
		name, size := string(b[1:end]), valueSizes[b[end]]
		if b = b[end+1:]; size < 0 && len(b) >= 2 {
			size, b = int(binary.BigEndian.Uint16(b)), b[2:]
		}
		if size < 0 || size > len(b) {
			return nil, false
		}
		headers[name], b = string(b[:size]), b[size:]
	}
	return headers, true
}
