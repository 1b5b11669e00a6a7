package history

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
)

// Leaving out one screenshot at each step would change every request's past, and no prompt cache would hit.
// So the branch is divided into runs, at fixed offsets of its estimated tokens, and a run loses its images
// as a whole. A run has room for KeepScreenshots images, or for minRun if that is more.
const minRun = 8

// screenshots is what an export has seen of the images in results, going back from the newest.
type screenshots struct {
	turns    int  // looked at
	answered bool // one of them is an answer, so the model has seen the images before it
	kept     int
	run      int          // the oldest that keeps its images
	leftOut  map[int]bool // the seqs of the turns that have lost theirs
}

// leaveOutScreenshots replaces the images in the results of the branch's turn i, if they are old. It is given the turns newest first.
func (x *export) leaveOutScreenshots(i int) {
	s := &x.screenshots
	if x.KeepScreenshots == 0 || i < s.turns {
		return
	}
	s.turns++
	t := &x.branch.turns[i]
	s.answered = s.answered || t.Role == canonical.RoleAssistant
	run := x.branch.links[i].Tokens / tokensPerImage / max(x.KeepScreenshots, minRun)
	for _, b := range t.Blocks {
		for j := range b.Content {
			switch image := &b.Content[j]; {
			case image.Media == nil || media.Class(image.Media) != "image":
			case s.kept < x.KeepScreenshots || !s.answered || run == s.run:
				s.kept++
				s.run = run
			default:
				*image = stored.Block{Kind: canonical.KindText, Text: phrase.OldScreenshot}
				t.Altered = true // so that no seal over it passes
				if s.leftOut == nil {
					s.leftOut = map[int]bool{}
				}
				s.leftOut[t.Seq] = true
			}
		}
	}
}
