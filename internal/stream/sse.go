package stream

import (
	"bytes"

	"github.com/histstore/histstore/internal/jsonx"
)

// nextSSE reads a server-sent event.
func (s *source) nextSSE() (event, error) {
	for {
		if s.afterCR {
			s.take("\n")
			s.afterCR = false
		}
		if s.lines == 0 && s.begins("{") { // Gemini's errors come with no "data:"
			return s.object()
		}
		if s.lines == 1 && (s.begins("data:") || s.begins("event:")) && s.complete() { // the blank line is left out
			return s.dispatch()
		}
		line, err := s.line()
		s.field(line)
		switch {
		case err != nil && s.complete():
			return s.dispatch()
		case err != nil && (len(s.data) > 0 || len(line) > 0):
			return event{}, broken(err)
		case err != nil:
			return event{}, ended(err)
		case len(line) > 0:
		case len(bytes.TrimSpace(s.data)) > 0 && (s.name != "ping" || s.complete()):
			return s.dispatch()
		default:
			s.name, s.data, s.lines = "", nil, 0
		}
	}
}

// line reads up to CR or LF. With an error it returns the bytes before it.
func (s *source) line() ([]byte, error) {
	var line []byte
	for {
		chunk, err := s.buffered()
		if err != nil {
			return line, err
		}
		if end := lineEnd(chunk); end >= 0 {
			line, s.afterCR = append(line, chunk[:end]...), chunk[end] == '\r'
			s.discard(end + 1)
			return line, nil
		}
		line = append(line, chunk...)
		s.discard(len(chunk))
	}
}

// lineEnd is bytes.IndexAny for CR and LF, by the faster search for one byte.
func lineEnd(chunk []byte) int {
	lf := bytes.IndexByte(chunk, '\n')
	if lf >= 0 {
		chunk = chunk[:lf]
	}
	if cr := bytes.IndexByte(chunk, '\r'); cr >= 0 {
		return cr
	}
	return lf
}

func (s *source) field(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	switch string(name) {
	case "event":
		s.name = string(bytes.TrimSpace(value))
	case "data":
		value = bytes.TrimPrefix(value, []byte(" "))
		if s.lines++; s.lines > 1 {
			value = append(append(s.data, '\n'), value...)
		}
		s.data = value
	}
}

func (s *source) done() bool { return string(bytes.TrimSpace(s.data)) == doneMark }

// complete reports whether the data so far needs no more lines.
func (s *source) complete() bool { return s.done() || jsonx.IsObject(jsonx.View(s.data)) }

func (s *source) dispatch() (event, error) {
	name, data, done := s.name, s.data, s.done()
	s.name, s.data, s.lines = "", nil, 0
	if done {
		return event{name: doneMark}, nil
	}
	return s.parse(name, data)
}
