package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/stored"
)

// noTurns is what every view says of an empty conversation.
const noTurns = "This conversation has no turns."

// subAgentOf stands before the parent of a sub-agent.
const subAgentOf = "sub-agent of"

// Heading is the best name that the conversation has.
func (t *transcript) Heading() string { return cmp.Or(t.Title, t.ID, "Conversation") }

// Totals sums the conversation up. Tokens spent on abandoned turns count.
func (t *transcript) Totals() []string {
	totals := []string{count(t.live, "turn")}
	if t.abandoned > 0 {
		totals = append(totals, number(t.abandoned)+" abandoned")
	}
	if t.calls > 0 {
		totals = append(totals, count(t.calls, "tool call"))
	}
	if t.unanswered > 0 {
		totals = append(totals, number(t.unanswered)+" unanswered")
	}
	return nonEmpty(append(totals, tokens(t.usage))...)
}

// About lists what is known of the conversation as a whole.
func (t *transcript) About() []field {
	relation := "parent"
	if t.SubAgent {
		relation = subAgentOf
	}
	about := []field{
		{"id", t.ID}, {"owner", t.Owner}, {relation, t.Parent}, {"started by", t.Call},
		{"created", words.Time(t.Created)}, {"updated", words.Time(t.Updated)},
		{"models", strings.Join(t.models, ", ")},
	}
	about = slices.DeleteFunc(about, func(f field) bool {
		repeatsHeading := f.Name == "id" && f.Value == t.Heading()
		return f.Value == "" || repeatsHeading
	})
	return append(about, sorted(t.Metadata)...)
}

// Speaker is the turn's role, or "summary".
func (t *turn) Speaker() string {
	if t.Summary {
		return "summary"
	}
	return string(t.Role)
}

// Source names the model that made the turn.
func (t *turn) Source() string { return cmp.Or(t.Origin.Model, t.Origin.Provider) }

// Marks are what a reader must know before trusting the turn.
func (t *turn) Marks() []string {
	var marks []string
	if t.Partial {
		marks = append(marks, "cut off")
	}
	if t.Redacted != "" {
		marks = append(marks, "redacted")
	}
	return marks
}

// Details are shown under the turn: tokens, cost, why it stopped, and metadata.
func (t *turn) Details() []string {
	details := append(nonEmpty(tokens(t.Usage)), t.Cost.Phrases()...)
	if t.Stop != "" {
		details = append(details, "stop: "+t.Stop)
	}
	if t.Summary && t.KeepFrom > 0 {
		details = append(details, fmt.Sprintf("stands in for the turns before #%d", t.KeepFrom))
	} else if t.Summary {
		details = append(details, "stands in for the turns before it")
	}
	for _, f := range sorted(t.Metadata) {
		if f.Name != stored.Edition {
			details = append(details, f.Name+": "+f.Value)
		}
	}
	return details
}

// NoteList is what an app has said of the turn, by name.
func (t *turn) NoteList() []field { return sorted(t.Notes) }

// NoteList is the notes that stand beside a result, as its turn has no place of its own.
func (p *part) NoteList() []field {
	if p.Turn.Skipped() && p.Turn.lastMoved == p {
		return p.Turn.NoteList()
	}
	return nil
}

// Tool is the name of a call's or a result's tool.
func (p *part) Tool() string { return cmp.Or(p.Name, "unnamed tool") }

// WhyUnpaired says why a result does not stand beside a call.
func (p *part) WhyUnpaired() string {
	if p.ID == "" {
		return "no matching call"
	}
	return "call on another branch"
}

// Body is a result's content.
func (p *part) Body() []*part {
	body := make([]*part, len(p.Content))
	for i, b := range p.Content {
		body[i] = &part{Block: b, Turn: p.Turn}
	}
	return body
}

// Caption describes a media block or an opaque one.
func (p *part) Caption() string {
	if p.Kind != canonical.KindMedia {
		return cmp.Or(p.Name, string(p.Kind)) + " block"
	}
	m := cmp.Or(p.Media, &canonical.Media{})
	where := m.URL
	switch {
	case m.Lost:
		where = "lost to damage"
	case m.Hash != "":
		where = words.Size(m.Size)
	case m.Data != "":
		where = words.Size(len(strings.TrimRight(m.Data, "=")) * 3 / 4)
	case m.URL == "" && p.Text == "":
		where = "held by the provider"
	}
	return cmp.Or(strings.Join(nonEmpty(m.Name, m.Type, words.Clip(where, maxAddress)), ", "), "document")
}

// tokens describes usage, or returns "" if there is none.
func tokens(u canonical.Usage) string {
	if u == (canonical.Usage{}) {
		return ""
	}
	share := func(n int, label string) string {
		if n == 0 {
			return ""
		}
		return number(n) + " " + label
	}
	total := func(n int, label string, shares ...string) string {
		shares = nonEmpty(shares...)
		if len(shares) > 0 {
			label += " (" + strings.Join(shares, ", ") + ")"
		}
		return number(n) + " " + label
	}
	return total(u.Input, "tokens in", share(u.CacheRead, "cached"), share(u.CacheWrite, "to cache")) + ", " +
		total(u.Output, "out", share(u.Reasoning, "reasoning"))
}

func count(n int, noun string) string { return number(n) + " " + words.Noun(n, noun) }

// number writes n with commas between thousands.
func number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// nonEmpty returns the texts that are not empty.
func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(s string) bool { return s == "" })
}

// sorted returns the entries of m by name.
func sorted(m map[string]string) []field {
	var list []field
	for _, name := range slices.Sorted(maps.Keys(m)) {
		list = append(list, field{name, m[name]})
	}
	return list
}
