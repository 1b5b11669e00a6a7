package migrations

import (
	"cmp"
	"context"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/textfile"
)

// The types of line that give a title, from the most trusted to the least.
const (
	claudeOwnTitle   = "custom-title" // the user gave it to a session
	claudeModelTitle = "ai-title"     // a model gave it to a session
	claudeLeafTitle  = "summary"      // a model gave it to the branch that ends at a line
)

// claudeTitles holds the latest title of each kind for each session or line.
type claudeTitles map[claudeTitleKey]string

type claudeTitleKey struct{ kind, of string }

// add reports whether the line is a title.
func (t claudeTitles) add(line *jsonx.Value) bool {
	switch kind := keyword(line.Get("type")); kind {
	case claudeOwnTitle, claudeModelTitle:
		t[claudeTitleKey{kind, line.Get("sessionId").Str()}] = line.Any("customTitle", "aiTitle").Str()
	case claudeLeafTitle:
		t[claudeTitleKey{kind, line.Get("leafUuid").Str()}] = line.Get("summary").Str()
	default:
		return false
	}
	return true
}

// titleOf looks in other files last. Claude Code sums a session up in the log of the next one.
func (l *claudeLog) titleOf(s *claudeSession) string {
	title := cmp.Or(l.titles[claudeTitleKey{claudeOwnTitle, s.ID}], l.titles[claudeTitleKey{claudeModelTitle, s.ID}], l.leafTitle(s, l.titles))
	if title != "" || s.SubAgent {
		return title
	}
	return l.leafTitle(s, l.folder.claudeTitles(l.ctx))
}

// leafTitle returns the title of the latest live line that has one.
func (l *claudeLog) leafTitle(s *claudeSession, titles claudeTitles) string {
	line := s.leaf
	for left := len(l.lines); left > 0 && line != nil; left-- { // the links of compactions may form a cycle
		if title := titles[claudeTitleKey{claudeLeafTitle, line.id}]; title != "" {
			return title
		}
		line = l.predecessorOf(line)
	}
	return ""
}

// claudeTitles returns those in all the logs of a folder, which it reads once.
func (f *folder) claudeTitles(ctx context.Context) claudeTitles {
	if f == nil || len(f.files) < 2 {
		return nil
	}
	if f.titles == nil {
		f.titles = claudeTitles{}
		for _, log := range f.files {
			if log.size > 0 && strings.Contains(log.path, ".jsonl") {
				f.titles.addFile(ctx, log)
			}
		}
	}
	return f.titles
}

// addFile ignores faults, which are reported when the file's turn comes.
func (t claudeTitles) addFile(ctx context.Context, log file) {
	const maxTitleLine = 4 << 10
	r, err := log.open()
	if err != nil {
		return
	}
	defer func() { _ = r.Close() }() // it was only read
	for v, err := range textfile.Values(r) {
		if ctx.Err() != nil {
			return
		}
		if err == nil && len(v.Text) < maxTitleLine && strings.Contains(v.Text, `"leafUuid"`) {
			line, _ := v.Parse()
			t.add(line)
		}
	}
}
