package migrations

import "github.com/histstore/histstore/canonical"

// Summary is an account of the input, whether or not it was stored before. So a
// dry run, the real one and a repeat of it all give the same.
type Summary struct {
	Files         int `json:"files"`
	Conversations int `json:"conversations"` // sub-agents' included
	Turns         int `json:"turns"`         // on every branch
	Calls         int `json:"calls"`

	MissingIDs   int `json:"missing_ids"`   // calls that had no id
	ReusedIDs    int `json:"reused_ids"`    // calls with the id of an earlier one in their conversation
	RewrittenIDs int `json:"rewritten_ids"` // calls that had another id than they get
	Unanswered   int `json:"unanswered"`    // calls with no result
	Orphans      int `json:"orphans"`       // results with no call

	// Skipped counts the lines and entries that gave no turn, by reason.
	Skipped map[string]int `json:"skipped,omitempty"`
	// Failed counts the files, lines and conversations that could not be migrated.
	Failed int `json:"failed"`
}

func (s *Summary) countFile(skipped map[string]int) {
	s.Files++
	for reason, n := range skipped {
		if s.Skipped == nil {
			s.Skipped = map[string]int{}
		}
		s.Skipped[reason] += n
	}
}

func (s *Summary) countConversation(turns []canonical.Turn) {
	s.Conversations++
	s.Turns += len(turns)
	seen := map[string]bool{} // raw ids
	open := map[string]bool{} // ids of calls with no result so far
	for i := range turns {
		for j := range turns[i].Blocks {
			switch b := &turns[i].Blocks[j]; {
			case b.Kind == canonical.KindCall:
				s.countCall(b, seen[b.RawID])
				seen[b.RawID] = true
				open[b.ID] = true
			case b.Kind == canonical.KindResult && b.ID == "":
				s.Orphans++
			case b.Kind == canonical.KindResult:
				delete(open, b.ID)
			}
		}
	}
	s.Unanswered += len(open)
}

func (s *Summary) countCall(call *canonical.Block, reused bool) {
	s.Calls++
	if call.RawID == "" {
		s.MissingIDs++
		return
	}
	if reused {
		s.ReusedIDs++
	}
	if call.RawID != call.ID {
		s.RewrittenIDs++
	}
}
