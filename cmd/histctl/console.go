package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"

	"golang.org/x/term"

	"github.com/histstore/histstore/cmd/histctl/internal/render"
)

// console is where a command prints. Writes return no error: the first one to
// fail on stdout cancels the command, and is reported when it ends.
type console struct {
	out      *bufio.Writer
	terminal bool // whether stdout is a terminal
	color    bool
	progress progressBar
	notes    sync.Mutex // held to print a note, as a server prints them from many goroutines
}

func newConsole(cancel func()) *console {
	c := &console{out: bufio.NewWriter(cancelWriter{os.Stdout, cancel}), terminal: isTerminal(os.Stdout)}
	wantsColor := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	c.color = c.terminal && wantsColor && enableEscapes(os.Stdout)
	return c
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A cancelWriter calls cancel when a write fails.
type cancelWriter struct {
	io.Writer
	cancel func()
}

func (w cancelWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.cancel()
	}
	return n, err
}

// linef prints a line of data, made harmless for a terminal.
func (c *console) linef(format string, args ...any) {
	c.line(render.SafeLine(fmt.Sprintf(format, args...)))
}

// line prints text that is harmless already.
func (c *console) line(text string) {
	_, _ = c.out.WriteString(text)
	_ = c.out.WriteByte('\n')
	if c.terminal {
		c.flush()
	}
}

func (c *console) flush() {
	c.progress.clear()
	_ = c.out.Flush()
}

// notef prints a line on stderr, after the data that came before it.
func (c *console) notef(format string, args ...any) {
	c.notes.Lock()
	defer c.notes.Unlock()
	c.flush()
	fmt.Fprintln(os.Stderr, render.SafeLine(fmt.Sprintf(format, args...)))
}

func (c *console) warn(err error) { c.notef("histctl: warning: %v", err) }

// databaseURL finds a URL that was typed in the wrong place, as it may hold a password.
var databaseURL = regexp.MustCompile(`(?i)(postg\w*:/+)[^\s"]+|(\w+://)[^\s"/]*@`)

// fail prints an error on one line, or joined errors on a line each.
func (c *console) fail(err error) {
	if parts := unjoin(err); parts != nil {
		for _, part := range parts {
			c.fail(part)
		}
		return
	}
	if !errors.Is(err, errReported) {
		c.notef("histctl: %s", databaseURL.ReplaceAllString(err.Error(), "$1$2…"))
	}
}

// unjoin returns the errors that [errors.Join] made err of, or nil. An error that
// wraps several with %w has words of its own, and so is not taken apart.
func unjoin(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || err.Error() != errors.Join(joined.Unwrap()...).Error() {
		return nil
	}
	return joined.Unwrap()
}

// ANSI styles.
const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	yellow = "33"
	cyan   = "36"
)

// paint makes text harmless, and colours it where that is wanted.
func (c *console) paint(style, text string) string {
	text = render.SafeLine(text)
	if !c.color || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
