package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
)

// A hearing is the events of an answer, and its turn.
type hearing struct {
	events []events.Event
	live   int // how many came before the answer was finished
	turn   canonical.Turn
}

// checkEvents fails unless the events of an answer add up to its turn, and leave that as it is without them.
func checkEvents(t *testing.T, answer string) hearing {
	t.Helper()
	var h hearing
	sender := events.NewSender(func(e events.Event) { h.events = append(h.events, e) }, nil)
	response, format, _ := ReadResponse("", strings.NewReader(answer), nil, sender)
	if unheard, _, _ := readResponse("", strings.NewReader(answer), nil); unheard.JSON() != response.JSON() {
		t.Fatalf("with events %s\nwithout %s", response.JSON(), unheard.JSON())
	}
	if response != nil {
		h.turn, _ = Find(format).ReadAnswer(response) // zero with an error
	}
	h.live = len(h.events)
	sender.Finish(h.turn, Find(format))
	if err := h.addsUp(); err != nil {
		t.Fatalf("%v\nevents %+v\nanswer %s", err, h.events, answer)
	}
	return h
}

// count returns how many of the events have a kind.
func count(list []events.Event, kind string) (n int) {
	for _, e := range list {
		if e.Kind == kind {
			n++
		}
	}
	return n
}

var pieceKinds = map[canonical.Kind]string{
	canonical.KindText: events.Text, canonical.KindReasoning: events.Reasoning,
	canonical.KindCall: events.Arguments, canonical.KindOpaque: events.Arguments,
}

// sum returns the start of each block that stands, with all its pieces as the text.
func (h hearing) sum() (blocks []events.Event, usage canonical.Usage, err error) {
	started, open := map[int]events.Event{}, map[int]bool{}
	for i, e := range h.events {
		block, known := started[e.Index]
		ok := known && e.Block == block.Block && e.Call == block.Call && e.Name == block.Name && e.RawID == block.RawID
		switch e.Kind {
		case events.Usage:
			ok = i == len(h.events)-1
			usage = e.Usage
		case events.Start:
			ok = !known
			started[e.Index] = e
			open[e.Index] = true
		case events.End:
			ok = ok && open[e.Index]
			delete(open, e.Index)
		case events.Discard:
			ok = ok && !open[e.Index]
			delete(started, e.Index)
		default:
			ok = ok && open[e.Index] && e.Kind == pieceKinds[e.Block] && e.Text != "" && utf8.ValidString(e.Text)
			block.Text += e.Text
			started[e.Index] = block
		}
		if !ok {
			return nil, usage, fmt.Errorf("event %d is out of place: %+v", i, e)
		}
	}
	if len(open) > 0 {
		return nil, usage, fmt.Errorf("blocks %v never end", open)
	}
	return slices.SortedFunc(maps.Values(started), func(a, b events.Event) int { return a.Index - b.Index }), usage, nil
}

func (h hearing) addsUp() error {
	got, usage, err := h.sum()
	if err != nil {
		return err
	}
	var want []events.Event
	calls := 0
	for _, b := range h.turn.Blocks {
		Find(h.turn.Origin.Format).ShowBuiltin(&b)
		e := events.Event{Kind: events.Start, Block: b.Kind}
		switch b.Kind {
		case canonical.KindText, canonical.KindReasoning:
			e.Text = jsonx.ToValidText(b.Text)
		case canonical.KindCall, canonical.KindOpaque:
			e.Name, e.RawID, e.Text = b.Name, b.RawID, jsonx.ToValidText(b.Arguments)
		}
		if b.Kind == canonical.KindCall {
			e.Call = calls
			calls++
		}
		want = append(want, e)
	}
	for i := range got {
		got[i].Index = 0
	}
	byKind := func(a, b events.Event) int { return cmp.Compare(a.Block, b.Block) }
	slices.SortStableFunc(got, byKind)
	slices.SortStableFunc(want, byKind)
	if !slices.Equal(got, want) || usage != h.turn.Usage {
		return fmt.Errorf("the events add up to %+v and %+v, not %+v and %+v", got, usage, want, h.turn.Usage)
	}
	return nil
}

func TestEventsOfSamplesAddUp(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		checkEvents(t, s.stream)
		checkEvents(t, s.want)
		for i := 0; i < len(s.stream); i += 23 {
			checkEvents(t, s.stream[:i])
		}
	})
}
