package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// progressBar is a line on stderr that is drawn over, if that is a terminal.
type progressBar struct {
	drawn time.Time
	width int // of what is on the screen
}

func (p *progressBar) update(done, total int64) {
	const cells, interval = 30, 50 * time.Millisecond
	if time.Since(p.drawn) < interval {
		return
	}
	if p.drawn = time.Now(); !isTerminal(os.Stderr) {
		return
	}
	text := byteSize(done) + " read"
	if total > 0 {
		done = min(done, total)
		full := int(done * cells / total)
		text = fmt.Sprintf("%s%s %3d%%  %s of %s", strings.Repeat("█", full), strings.Repeat("░", cells-full), done*100/total, byteSize(done), byteSize(total))
	}
	p.width = max(p.width, columns(text))
	fmt.Fprintf(os.Stderr, "\r%-*s", p.width, text)
}

func (p *progressBar) clear() {
	if p.width > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
