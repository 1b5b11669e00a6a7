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
	r.keep(conversation, changes)
	r.conversations++
	for _, change := range changes {
		i := slices.IndexFunc(r.groups, func(g *changeGroup) bool { return g.shown[0].Kind == change.Kind })
		if i < 0 {
			i, r.groups = len(r.groups), append(r.groups, &changeGroup{})
		}
		r.groups[i].add(changeJSON{conversation, change})
	}
}

// add shows the first change of a kind, and a few more that concern the whole request, as those differ.
func (g *changeGroup) add(c changeJSON) {
	g.total++
	known := slices.ContainsFunc(g.shown, func(s changeJSON) bool { return s.Detail == c.Detail })
	if len(g.shown) == 0 || c.Seq == 0 && !known && len(g.shown) < 3 {
		g.shown = append(g.shown, c)
	}
}

// keep adds changes to the file alone.
func (r *report) keep(conversation string, changes []provider.Change) {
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
