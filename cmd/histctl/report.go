package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/provider"
)

// A report gathers what exports changed: by kind for stderr, and in full for --report.
type report struct {
	groups        []*changeGroup
	conversations int
	file          *os.File
	changes       []changeJSON
}

// changeJSON is an element of the --report file.
type changeJSON struct {
	Conversation string `json:"conversation"`
	provider.Change
}

// A changeGroup counts the changes of one kind, and holds those that stderr shows.
type changeGroup struct {
	shown []changeJSON
	total int
}

// open creates the --report file, if there is one. It must be none of the files in use.
func (r *report) open(path string, inUse ...string) (err error) {
	if path != "" {
		r.file, err = createOutput("--report", path, inUse...)
	}
	return err
}

func (r *report) add(conversation string, changes []provider.Change) {
	r.addToFile(conversation, changes)
	r.conversations++
	for _, change := range changes {
		i := slices.IndexFunc(r.groups, func(g *changeGroup) bool { return g.shown[0].Kind == change.Kind })
		if i < 0 {
			i = len(r.groups)
			r.groups = append(r.groups, &changeGroup{})
		}
		r.groups[i].add(changeJSON{conversation, change})
	}
}

func (g *changeGroup) add(c changeJSON) {
	g.total++
	if g.worthShowing(c) {
		g.shown = append(g.shown, c)
	}
}

// worthShowing picks the first change, and a few more that concern the whole request.
// Changes to turns mostly repeat the first.
func (g *changeGroup) worthShowing(c changeJSON) bool {
	const maxShown = 3
	if len(g.shown) == 0 {
		return true
	}
	if c.Seq != 0 || len(g.shown) == maxShown {
		return false
	}
	return !slices.ContainsFunc(g.shown, func(s changeJSON) bool { return s.Detail == c.Detail })
}

// addToFile adds changes to the --report file, and not to the summary.
func (r *report) addToFile(conversation string, changes []provider.Change) {
	if r.file == nil {
		return
	}
	for _, change := range changes {
		r.changes = append(r.changes, changeJSON{conversation, change})
	}
}

func (r *report) summarize(c *console) {
	for _, g := range r.groups {
		for i, change := range g.shown {
			text := words.Clip(change.Detail, 200)
			if change.Seq > 0 {
				text = fmt.Sprintf("turn %d: %s", change.Seq, text)
			}
			if r.conversations > 1 {
				text = change.Conversation + ": " + text
			}
			if more := g.total - len(g.shown); more > 0 && i == len(g.shown)-1 {
				text += fmt.Sprintf(" (and %d more)", more)
			}
			c.notef("%s: %s", change.Kind, text)
		}
	}
}

func (r *report) save() error {
	if r.file == nil {
		return nil
	}
	data, err := marshal(list(r.changes), "  ")
	if err == nil {
		_, err = r.file.Write(append(data, '\n'))
	}
	if closeErr := r.file.Close(); err == nil {
		err = closeErr
	}
	return err
}
