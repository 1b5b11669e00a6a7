package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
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
	p.drawn = time.Now()
	if !isTerminal(os.Stderr) {
		return
	}
	text := words.Size(done) + " read"
	if total > 0 {
		done = min(done, total)
		full := int(done * cells / total)
		text = fmt.Sprintf("%s%s %3d%%  %s of %s", strings.Repeat("█", full), strings.Repeat("░", cells-full), done*100/total, words.Size(done), words.Size(total))
	}
	p.width = max(p.width, words.Width(text))
	fmt.Fprintf(os.Stderr, "\r%-*s", p.width, text)
}

func (p *progressBar) clear() {
	if p.width > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
