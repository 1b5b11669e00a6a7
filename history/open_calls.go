package history

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/record"
)

// The newest unanswered calls of the live branch are in the header. In version 2 any others are in
// the overflow, unless a release without one wrote the header last. Then only the turns have them.

const (
	// callsInHeader is how many unanswered calls a header holds as a rule.
	callsInHeader = 64
	// maxCallsInHeader is how many it holds at most, except in version 1, where it must hold all the latest calls.
	maxCallsInHeader = 256
)

// openCalls are the unanswered calls at the head, as far as a transaction has had to read them.
type openCalls struct {
	pairing.State
	since    int      // Held has every call that was made in this turn or later
	overflow overflow // as it is stored
}

// headerCalls returns what the header knows of the unanswered calls.
func (s *snapshot) headerCalls() openCalls {
	h := s.header
	calls := openCalls{since: h.Last + 1}
	calls.Counts = countsOf(h.Tip)
	for _, c := range h.Open {
		calls.Held.Add(&c)
		calls.since = min(calls.since, c.Seq)
	}
	if h.LatestLeftOut == 0 {
		calls.since = min(calls.since, calls.Latest)
	}
	if h.Overflows {
		// A scan would miss what this transaction has done to the overflow.
		_, rewritten := s.pending(record.HeaderKey(s.id))
		calls.overflow.valid = !rewritten
	}
	return calls
}

func countsOf(link record.Link) pairing.Counts {
	return pairing.Counts{Open: link.Open, Calls: link.Calls, Latest: link.Latest, InRun: link.InRun}
}

// missing returns how many unanswered calls have not been read.
func (c *openCalls) missing() int { return c.Open - len(c.Held.Calls()) }

// holdsSince reports whether every call that was made in turn seq or later has been read.
func (c *openCalls) holdsSince(seq int) bool { return c.missing() == 0 || c.since <= seq }

// hold reads the calls that were made in turn seq or later.
func (s *snapshot) hold(calls *openCalls, seq int) error {
	if calls.holdsSince(seq) {
		return nil
	}
	if calls.overflow.valid {
		return s.readOverflow(calls, seq)
	}
	back := s.readBackFrom(s.header.Head, s.header.Tip)
	if err := back.readTo(seq); err != nil {
		return err
	}
	// What is held stays, as it may be ahead of the head by part of a turn.
	held := calls.Held.Calls()
	older := slices.DeleteFunc(back.oldestFirst(), func(c *pairing.Call) bool { return c.Seq >= calls.since })
	calls.Held = pairing.NewSet(append(older, pairing.Since(held, calls.since)...))
	calls.since = seq
	return nil
}

// pair gives the calls and results of t their ids.
func (w *writer) pair(t *canonical.Turn) error {
	answered, err := w.calls.StepWith(t, w.fetchFor)
	w.trail.note(t.Seq, answered, &w.calls)
	return err
}

// fetchFor reads the calls that a result could answer.
func (w *writer) fetchFor(result *canonical.Block) error {
	calls := &w.calls
	if calls.missing() == 0 || result.RawID == "" && calls.holdsSince(calls.Latest) {
		return nil
	}
	if result.RawID != "" {
		if call := calls.Held.Nearest(result.RawID); call != nil && calls.holdsSince(call.Seq) {
			return nil
		}
	}
	return w.fetch(pairing.ListsFor(result)...)
}

// fetch reads the first call of each list, at the least.
func (w *writer) fetch(lists ...pairing.List) error {
	if !w.calls.overflow.valid || w.calls.overflow.cheaperWhole(w.calls.missing()) {
		return w.hold(&w.calls, 0)
	}
	for _, l := range lists {
		if err := w.readFirst(&w.calls, l); err != nil {
			return err
		}
	}
	return nil
}

// storeCalls shares the unanswered calls out between the header and the overflow.
func (w *writer) storeCalls() error {
	h, calls := w.header, &w.calls
	mayOverflow, err := w.mayOverflow()
	if err != nil {
		return err
	}
	latest, err := w.countLatest()
	if err != nil {
		return err
	}
	h.Open = nil
	h.LatestLeftOut = 0
	if mayOverflow && latest > maxCallsInHeader {
		h.LatestLeftOut = latest
	} else {
		h.Open, err = w.newestCalls()
		if err != nil {
			return err
		}
	}
	knowsRest := calls.overflow.valid || calls.missing() == 0
	h.Overflows = mayOverflow && knowsRest && len(h.Open) < calls.Open
	held := calls.Held.Calls()
	switch {
	case h.Overflows:
		return w.writeOverflow(held[:len(held)-len(h.Open)])
	case w.before != nil && w.before.Overflows:
		return w.clearOverflow()
	}
	return nil
}

// mayOverflow reports whether there may be calls for the overflow, and the database can have one.
func (w *writer) mayOverflow() (bool, error) {
	if w.calls.Open <= callsInHeader && w.calls.missing() == 0 {
		return false, nil
	}
	version, err := w.version()
	return version >= record.Version2, err
}

// countLatest returns how many of the latest calls are unanswered.
func (w *writer) countLatest() (int, error) {
	calls := &w.calls
	held := func() int { return len(pairing.Since(calls.Held.Calls(), calls.Latest)) }
	countedBefore := calls.overflow.valid && calls.Latest == w.before.Tip.Latest
	if calls.holdsSince(calls.Latest) || !countedBefore {
		err := w.hold(calls, calls.Latest)
		return held(), err
	}
	// The header had their number. Those that were read since are held, or have been answered.
	unread := w.before.LatestLeftOut
	for _, c := range calls.overflow.read {
		if c.Seq >= calls.Latest {
			unread--
		}
	}
	return unread + held(), nil
}

// newestCalls returns the calls for the header. They include all of the latest calls, and never only some of one turn's.
func (w *writer) newestCalls() ([]pairing.Call, error) {
	calls := &w.calls
	if err := w.hold(calls, calls.Latest); err != nil {
		return nil, err
	}
	known := calls.Held.Calls()
	if calls.missing() > 0 {
		known = pairing.Since(known, calls.since)
	}
	from := 0 // the seq of the oldest turn whose calls are taken
	if len(known) > callsInHeader {
		from = min(known[len(known)-callsInHeader].Seq, calls.Latest)
	}
	if from < calls.Latest && len(pairing.Since(known, from)) > maxCallsInHeader {
		from++
	}
	var newest []pairing.Call
	for _, c := range pairing.Since(known, from) {
		newest = append(newest, *c)
	}
	return newest, nil
}
