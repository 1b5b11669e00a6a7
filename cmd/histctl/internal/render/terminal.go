package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
)

// Terminal writes d as plain text. Only headings start in the first column, so
// stored text cannot pose as a turn.
func Terminal(w io.Writer, d Document, o Options) error {
	out := bufio.NewWriter(w)
	s := screen{out: out, Options: o}
	for i, t := range newFamily(d, o).whole(o) {
		if i > 0 {
			s.line()
		}
		s.transcript(t)
	}
	return out.Flush()
}

// A style is the parameter of an ANSI colour sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	yellow style = "33"
	cyan   style = "36"
)

var speakerStyles = map[string]style{"user": "1;34", "assistant": "1;32", "system": "1;35", "tool": "1;36", "summary": "1;33"}

// A screen writes lines behind a margin.
type screen struct {
	Options
	out    *bufio.Writer // keeps the first error for Flush
	margin string
}

func (s screen) indented(by string) screen {
	s.margin += s.paint(faint, by)
	return s
}

// paint makes text harmless, and colours it. All text must pass through it.
func (s screen) paint(st style, text string) string {
	text = Safe(text)
	if !s.Color || st == plain || strings.TrimSpace(text) == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

// label paints the texts that are not empty, on one line.
func (s screen) label(st style, texts ...string) string {
	return s.paint(st, SafeLine(strings.Join(nonEmpty(texts...), " · ")))
}

func (s screen) line(painted ...string) {
	_, _ = s.out.WriteString(strings.TrimRight(s.margin+strings.Join(nonEmpty(painted...), "  "), " ") + "\n")
}

// text writes as much of a text as f allows, and says how much is left.
func (s screen) text(st style, text string, f fold) {
	shown, more := f.cut(text, s.Full)
	if shown == "" && more == "" {
		return
	}
	for line := range strings.SplitSeq(shown, "\n") {
		s.line(s.paint(st, strings.TrimSuffix(line, "\r")))
	}
	if more != "" {
		s.line(s.label(faint, more))
	}
}

func (s screen) transcript(t *transcript) {
	s.header(t)
	if len(t.Sections) == 0 {
		s.line()
		s.indented("  ").line(s.label(faint, noTurns))
	}
	for _, section := range t.Sections {
		s.section(section)
	}
}

func (s screen) header(t *transcript) {
	s.line(s.label(bold, "═ "+t.Heading()))
	s = s.indented("  ")
	width := len("created")
	if t.SubAgent {
		width = len(subAgentOf)
	}
	for _, f := range t.About() {
		s.line(s.label(faint, f.Name+words.Padding(f.Name, width)), s.label(plain, f.Value))
	}
	s.line(s.label(plain, t.Totals()...))
	s.subAgents(t.SubAgents)
}

func (s screen) subAgents(subAgents []*transcript) {
	for _, sub := range subAgents {
		s.line(s.label(speakerStyles["system"], "↳ sub-agent"), s.label(plain, sub.Title, sub.ID))
	}
}

func (s screen) section(sec section) {
	if sec.Abandoned {
		s.line()
		if !s.All {
			s.line(s.label(faint, "┄ abandoned: "+sec.Label()+" (--all)"))
			return
		}
		s.line(s.label(yellow, "┌ abandoned: "+sec.Label()))
		defer s.line(s.label(yellow, "└"))
		s = s.indented("┆ ")
	}
	for _, t := range sec.Turns {
		for _, c := range t.Changes {
			s.line()
			s.line(s.label(speakerStyles["system"], "◆ "+c.Title), s.label(plain, c.Detail))
			s.indented("  ").text(plain, c.System, detailFold)
		}
		if !t.Skipped() {
			s.turn(t)
		}
	}
}

func (s screen) turn(t *turn) {
	s.line()
	s.line(s.label(cmp.Or(speakerStyles[t.Speaker()], bold), fmt.Sprintf("#%d %s", t.Seq, t.Speaker())),
		s.label(yellow, t.Marks()...), s.label(faint, t.Source(), words.Time(t.Time)))
	s = s.indented("  ")
	s.parts(t.Parts, t.fold())
	if details := t.Details(); len(details) > 0 {
		s.line(s.label(faint, "└ "+strings.Join(details, " · ")))
	}
	s.notes(t.NoteList())
}

func (s screen) notes(notes []field) {
	for _, note := range notes {
		s.line(s.label(yellow, "✎ note"), s.label(plain, note.Name+": "+note.Value))
	}
}

func (s screen) parts(parts []*part, f fold) {
	if len(parts) == 0 {
		s.line(s.label(faint, "(empty)"))
	}
	for _, p := range parts {
		switch p.Kind {
		case canonical.KindText:
			s.text(plain, p.Text, f)
		case canonical.KindCall:
			s.call(p)
		case canonical.KindResult:
			s.result(p, s.label(yellow, p.WhyUnpaired()), s.label(faint, p.Name, cmp.Or(p.ID, p.RawID)))
		case canonical.KindReasoning:
			s.indented("┊ ").text(faint, "reasoning: "+cmp.Or(p.Text, "(not readable)"), detailFold)
		default:
			s.line(s.label(cyan, "["+p.Caption()+"]"))
			s.indented("  ").text(plain, p.Text, detailFold)
			if s.Full && p.Kind == canonical.KindOpaque {
				s.indented("  ").text(faint, p.Wire.Form, detailFold)
			}
		}
	}
}

func (s screen) call(p *part) {
	s.line(s.label(speakerStyles["tool"], "→ "+p.Tool()), s.label(faint, p.ID))
	s = s.indented("  ")
	s.text(cyan, p.Arguments, detailFold)
	s.subAgents(p.SubAgents)
	if p.Result == nil {
		s.line(s.label(yellow, "← no result"))
		return
	}
	s.result(p.Result, s.label(faint, fmt.Sprintf("#%d", p.Result.Turn.Seq)), s.label(yellow, p.Result.Turn.Marks()...))
	s.notes(p.Result.NoteList())
}

func (s screen) result(p *part, labels ...string) {
	outcome := s.label(cyan, "← result")
	if p.IsError {
		outcome = s.label(red, "← error")
	}
	s.line(append([]string{outcome}, labels...)...)
	s.indented("│ ").parts(p.Body(), detailFold)
}
