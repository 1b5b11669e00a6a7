package migrations

import (
	"regexp"
	"strings"
)

// A hermesTag is a pair of the tags with which Hermes and its like mark parts of a text.
type hermesTag struct{ start, end string }

var (
	hermesCall     = hermesTag{"<tool_call>", "</tool_call>"}
	hermesResponse = hermesTag{"<tool_response>", "</tool_response>"}
	hermesTools    = hermesTag{"<tools>", "</tools>"}
	hermesThink    = hermesTag{"<think>", "</think>"}
)

// A hermesPiece is a part of a text. Its tag is zero for what is outside all tags.
type hermesPiece struct {
	tag         hermesTag
	body, whole string // without and with the tags
}

// hermesTrim trims space, and the `\n` that some data sets have in the place of a line feed.
func hermesTrim(text string) string {
	for {
		trimmed := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), `\n`), `\n`)
		if len(trimmed) == len(text) {
			return text
		}
		text = trimmed
	}
}

// cut reads the piece that text begins with. Without its end tag, that is all of the text.
func (tag hermesTag) cut(text string) hermesPiece {
	inside := text[len(tag.start):]
	// The end tag may also stand inside a string of the JSON.
	skipped := len(inside) - len(strings.TrimLeft(inside, " \t\r\n"))
	skipped += bracketedLen(inside[skipped:])
	if !strings.HasPrefix(strings.TrimLeft(inside[skipped:], " \t\r\n"), tag.end) {
		skipped = 0
	}
	end := strings.Index(inside[skipped:], tag.end)
	if end < 0 {
		return hermesPiece{tag, inside, text}
	}
	end += skipped
	return hermesPiece{tag, inside[:end], text[:len(tag.start)+end+len(tag.end)]}
}

// hermesSplitResponses cuts a text into its results, and whatever stands between them.
func hermesSplitResponses(text string) []hermesPiece {
	var pieces []hermesPiece
	for {
		start := strings.Index(text, hermesResponse.start)
		if start < 0 {
			return hermesAppendText(pieces, text)
		}
		piece := hermesResponse.cut(text[start:])
		piece.body = strings.Trim(piece.body, "\r\n")
		pieces = append(hermesAppendText(pieces, text[:start]), piece)
		text = text[start+len(piece.whole):]
	}
}

func hermesAppendText(pieces []hermesPiece, text string) []hermesPiece {
	if hermesTrim(text) == "" {
		return pieces
	}
	return append(pieces, hermesPiece{body: strings.TrimSpace(text)})
}

// hermesAnswerMark matches the start tags of an answer, and the fences of code, in which tags are only shown.
var hermesAnswerMark = regexp.MustCompile("```+|<(?:tool_call|think|scratch_pad|REASONING_SCRATCHPAD)>")

// hermesSplitAnswer cuts an answer into text, reasoning and calls. Text with no tags stays as it is.
func hermesSplitAnswer(text string) []hermesPiece {
	pieces, done := hermesLeadingThought(text)
	fence := "" // that began the code which the search is in
	for next := done; ; {
		match := hermesAnswerMark.FindStringIndex(text[next:])
		if match == nil {
			break
		}
		start := next + match[0]
		next += match[1]
		mark := text[start:next]
		before := strings.TrimRight(text[done:start], " \t")
		beginsLine := before == "" || strings.HasSuffix(before, "\n")
		switch {
		case mark[0] == '`':
			fence = hermesFenceAfter(fence, mark, beginsLine, text[next:])
		case fence == "" && hermesIsTag(mark, before, beginsLine, text[next:]):
			piece := hermesTag{mark, "</" + mark[1:]}.cut(text[start:])
			pieces = append(hermesAppendText(pieces, before), piece)
			done = start + len(piece.whole)
			next = done
		}
	}
	if done == 0 {
		return []hermesPiece{{body: text}}
	}
	return hermesAppendText(pieces, text[done:])
}

// hermesLeadingThought reads reasoning whose start tag was part of the prompt. It returns its length too.
func hermesLeadingThought(text string) ([]hermesPiece, int) {
	thought, _, closed := strings.Cut(text, "\n"+hermesThink.end)
	if !closed || strings.Contains(thought, hermesThink.start) {
		return nil, 0
	}
	return []hermesPiece{{tag: hermesThink, body: thought}}, len(thought) + len("\n"+hermesThink.end)
}

// hermesFenceAfter returns the fence that is open after a run of backticks. One that is never closed opens nothing.
func hermesFenceAfter(open, run string, beginsLine bool, after string) string {
	switch {
	case open != "" && len(run) >= len(open):
		return ""
	case open == "" && beginsLine && strings.Contains(after, "```"):
		return run
	}
	return open
}

// hermesIsTag tells a start tag from a mention of one, by what stands around it.
func hermesIsTag(mark, before string, beginsLine bool, after string) bool {
	if strings.HasSuffix(before, "`") && !strings.HasSuffix(before, "```") {
		return false
	}
	endsLine := strings.HasPrefix(after, "\n") || strings.HasPrefix(after, "\r") || strings.HasPrefix(after, `\n`)
	if mark != hermesCall.start {
		return before == "" || beginsLine && (endsLine || !strings.HasPrefix(after, " "))
	}
	body := strings.TrimLeft(after, " \t\r\n")
	holdsData := strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[")
	return holdsData || beginsLine && endsLine
}
