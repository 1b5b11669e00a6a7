package toolset

import (
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/internal/wire"
)

// Selection is what decides which tools a request lists.
type Selection struct {
	// Chosen are the names in the tool choice.
	Chosen []string
	// OnlyChosen says that the target has no choice that keeps the model to those, so that the others are left out.
	OnlyChosen bool
	// Calls returns the tools that the history calls. Each is true if a turn of another format does.
	Calls func() map[*Tool]bool
}

// Select decides which tools are listed, and which are deferred.
func (s *Set) Select(sel Selection) {
	chosen := map[*Tool]bool{}
	for _, name := range sel.Chosen {
		for _, t := range s.Named(name) {
			chosen[t] = true
		}
	}
	if refuses := s.Target.Tools.RefusesAll; refuses != nil && refuses(&s.Model.Tools) {
		s.leaveOut("the model takes none", func(*Tool) bool { return true })
	}
	isOther := func(t *Tool) bool { return t.Name != "" && !chosen[t] }
	if sel.OnlyChosen {
		s.leaveOut("the tool choice does not allow them", isOther)
	}
	s.fitDeferral(sel, chosen)
	s.fitProviderTools()
	s.fitLimit(sel, chosen)
}

// leaveOut takes tools off the list, and reports them.
func (s *Set) leaveOut(reason string, matches func(*Tool) bool) {
	if names := s.change(matches, func(t *Tool) { t.Listed = false }); names != "" {
		s.unusual = true
		s.notef(wire.ChangeSetting, "tools are left out, as %s: %s", reason, names)
	}
}

// change applies a change to the listed tools that match, and returns their names for a note.
func (s *Set) change(matches func(*Tool) bool, apply func(*Tool)) string {
	var names []string
	for _, t := range s.All {
		if t.Listed && matches(t) {
			apply(t)
			names = append(names, strconv.Quote(s.label(t)))
		}
	}
	return strings.Join(names, ", ")
}

func (s *Set) label(t *Tool) string {
	switch {
	case t.Name != "":
		return t.Alias
	case t.Reserves != "":
		return t.Reserves
	default:
		return s.Template(t.Wire.Form).Get("type").Str()
	}
}

func (s *Set) lists(matches func(*Tool) bool) bool {
	return slices.ContainsFunc(s.All, func(t *Tool) bool { return t.Listed && matches(t) })
}

// fitProviderTools leaves out the tools that only another provider has, and those that repeat a name.
func (s *Set) fitProviderTools() {
	reserved := map[string]bool{}
	for _, t := range s.All {
		switch {
		case t.Name != "" || !t.Listed:
			continue
		case !t.Own && s.Target.Markers.Crosses && wire.MarkerIn(s.Template(t.Wire.Form).Get()) != wire.NoMarker: // the tool before it gets it
		case !t.Own:
			s.notef(wire.ChangeForeignData, "a tool that only %s has is left out", t.Format)
		case s.Target.Tools.OnlyFunctions:
			s.notef(wire.ChangeForeignData, "the tool %q is left out, as %s takes only functions", s.label(t), t.Format)
		case t.Reserves != "" && reserved[t.Reserves]:
			s.notef(wire.ChangeToolName, "a second definition of %q is left out", t.Reserves)
		default:
			reserved[t.Reserves] = true
			continue
		}
		t.Listed = false
	}
}

// fitLimit keeps to the most tools that the model takes. It keeps first the provider's own and those that
// are chosen, then those that the history calls, then the first of the rest. So a new call changes nothing.
func (s *Set) fitLimit(sel Selection, chosen map[*Tool]bool) {
	limit := s.limit()
	unknownModel := limit == 0 && s.Model.Line == ""
	if unknownModel {
		limit = s.Target.Tools.VendorMax
	}
	if limit == 0 || len(s.All) <= limit {
		return
	}
	listed := slices.DeleteFunc(slices.Clone(s.All), func(t *Tool) bool { return !t.Listed })
	if len(listed) <= limit {
		return
	}
	if unknownModel && s.Model.Name != "" {
		s.notef(wire.ChangeNote, "%d tools are sent, and some models take no more than %d", len(listed), limit)
		return
	}
	called := sel.Calls()
	rank := func(t *Tool) int {
		if t.Name == "" || chosen[t] {
			return 0
		}
		if _, ok := called[t]; ok {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(listed, func(a, b *Tool) int { return rank(a) - rank(b) })
	reason := "the model takes at most " + strconv.Itoa(limit)
	s.leaveOut(reason, func(t *Tool) bool { return !slices.Contains(listed[:limit], t) })
}

func (s *Set) limit() int {
	if most := s.Target.Tools.Max; most != nil {
		return most(&s.Model.Tools)
	}
	return s.Model.Tools.Max
}
