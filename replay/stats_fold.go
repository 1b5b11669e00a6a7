package replay

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
)

// The built-in processors' fingerprint is taken from this file, and is stored in users'
// databases. Any edit outside a comment changes it, and then needs new versions in
// stats.go. Two releases that share a database would then keep rebuilding each
// other's state, so do not edit this code only for style.

type turnCounts struct {
	Roles map[canonical.Role]int `json:"roles"`
	Tools map[string]toolCount   `json:"tools"`
	Open  map[string]string      `json:"open"` // the tool of each unanswered call, by id
}

type toolCount struct {
	Calls  int `json:"calls"`
	Errors int `json:"errors"`
}

func countTurn(s *turnCounts, t canonical.Turn) error {
	if s.Roles == nil {
		*s = turnCounts{map[canonical.Role]int{}, map[string]toolCount{}, map[string]string{}}
	}
	s.Roles[t.Role]++
	for _, b := range t.Blocks {
		if b.Kind == canonical.KindCall {
			s.Open[b.ID] = b.Name
			s.Tools[b.Name] = toolCount{s.Tools[b.Name].Calls + 1, s.Tools[b.Name].Errors}
		} else if tool, paired := s.Open[b.ID]; paired && b.Kind == canonical.KindResult {
			if delete(s.Open, b.ID); b.IsError {
				s.Tools[tool] = toolCount{s.Tools[tool].Calls, s.Tools[tool].Errors + 1}
			}
		}
	}
	return nil
}

type tokenCounts struct {
	Turns  int                   `json:"turns"`
	Models map[string]modelCount `json:"models"`
}

type modelCount struct {
	Answers int             `json:"answers"`
	Usage   canonical.Usage `json:"usage"`
}

func countTokens(s *tokenCounts, t canonical.Turn) error {
	s.Turns++
	if t.Role != canonical.RoleAssistant && t.Usage == (canonical.Usage{}) {
		return nil
	}
	if s.Models == nil {
		s.Models = map[string]modelCount{}
	}
	// An imported answer names no model, but the request that held it does.
	model := cmp.Or(t.Origin.Model, cmp.Or(t.Setup, &canonical.Setup{}).Models[t.Origin.Format])
	count := s.Models[model]
	if count.Usage = count.Usage.Add(t.Usage); t.Role == canonical.RoleAssistant {
		count.Answers++
	}
	s.Models[model] = count
	return nil
}
