package stream

import (
	"bytes"

	"github.com/histstore/histstore/internal/jsonx"
)

// sseStarts are the ways in which a stream of server-sent events can begin.
var sseStarts = []string{":", "data:", "event:", "id:", "retry:"}

// pending is the server-sent event that is being read.
type pending struct {
	name  string
	data  []byte
	lines int // of data
}

// nextSSE reads a server-sent event.
func (s *source) nextSSE() (Event, error) {
	for {
		if s.afterCR {
			s.take("\n")
			s.afterCR = false
		}
		if s.pending.lines == 0 && s.begins("{") { // some errors come with no "data:"
			return s.object()
		}
		if s.blankLineLeftOut() {
			return s.dispatch()
		}
		line, err := s.line()
		s.pending.addLine(line)
		switch {
		case err != nil && s.pending.complete():
			return s.dispatch()
		case err != nil && (len(s.pending.data) > 0 || len(line) > 0):
			return Event{}, broken(err)
		case err != nil:
			return Event{}, ended(err)
		case len(line) > 0: // only a blank line ends an event
		case s.pending.keepAlive():
			s.pending = pending{}
		default:
			return s.dispatch()
		}
	}
}

// blankLineLeftOut reports whether the next event begins straight after a complete one.
func (s *source) blankLineLeftOut() bool {
	if s.pending.lines != 1 {
		return false
	}
	return (s.begins("data:") || s.begins("event:")) && s.pending.complete()
}

func (s *source) dispatch() (Event, error) {
	e := s.pending
	s.pending = pending{}
	if e.done() {
		return Event{Name: DoneMark}, nil
	}
	return s.parse(e.name, e.data)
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
			line = append(line, chunk[:end]...)
			s.afterCR = chunk[end] == '\r'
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

func (p *pending) addLine(line []byte) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch string(field) {
	case "event":
		p.name = string(bytes.TrimSpace(value))
	case "data":
		value = bytes.TrimPrefix(value, []byte(" "))
		if p.lines == 0 {
			p.data = value
		} else {
			p.data = append(append(p.data, '\n'), value...)
		}
		p.lines++
	}
}

func (p *pending) done() bool { return string(bytes.TrimSpace(p.data)) == DoneMark }

// complete reports whether the data so far needs no more lines.
func (p *pending) complete() bool { return p.done() || jsonx.IsObject(jsonx.View(p.data)) }

// keepAlive reports whether the event only keeps the connection open.
func (p *pending) keepAlive() bool {
	return len(bytes.TrimSpace(p.data)) == 0 || p.name == "ping" && !p.complete()
}
