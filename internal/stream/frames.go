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
func (s *source) nextFrame() (Event, error) {
	rawHeaders, payload, err := s.frame()
	if err != nil {
		return Event{}, err
	}
	headers, ok := parseHeaders(rawHeaders)
	if !ok {
		return Event{}, s.damaged("its headers are malformed")
	}
	switch headers[":message-type"] {
	case "error":
		return Event{}, &Error{headers[":error-code"], headers[":error-message"]}
	case "exception":
		e, err := s.parse("error", payload)
		return Event{}, cmp.Or(err, error(DescribeError(e.Data, headers[":exception-type"])))
	}
	e, err := s.parse(headers[":event-type"], payload)
	if e.Name != "chunk" {
		return e, err
	}
	// InvokeModel wraps the model's own events.
	inner, err := base64.StdEncoding.DecodeString(e.Data.Get("bytes").Str())
	if err != nil {
		return Event{}, s.damaged("its chunk is not base64")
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
	size := int64(binary.BigEndian.Uint32(prelude))
	headerSize := int64(binary.BigEndian.Uint32(prelude[4:]))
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

// appendChecksum appends the checksum of b.
func appendChecksum(b []byte) []byte { return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }

// newFrame returns the frame of an event.
func newFrame(name string, payload []byte) []byte {
	const stringType = 7
	var headers []byte
	for _, header := range [][2]string{{":event-type", name}, {":content-type", "application/json"}, {":message-type", "event"}} {
		headers = append(headers, byte(len(header[0])))
		headers = append(headers, header[0]...)
		headers = append(headers, stringType)
		headers = binary.BigEndian.AppendUint16(headers, uint16(len(header[1])))
		headers = append(headers, header[1]...)
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(preludeSize+len(headers)+len(payload)+checksumSize))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = appendChecksum(frame)
	frame = append(frame, headers...)
	return appendChecksum(append(frame, payload...))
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
		name := string(b[1:end])
		size := valueSizes[b[end]]
		b = b[end+1:]
		if size < 0 && len(b) >= 2 {
			size = int(binary.BigEndian.Uint16(b))
			b = b[2:]
		}
		if size < 0 || size > len(b) {
			return nil, false
		}
		headers[name] = string(b[:size])
		b = b[size:]
	}
	return headers, true
}
