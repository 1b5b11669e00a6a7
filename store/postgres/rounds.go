package postgres

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/histstore/histstore/store"
)

// run calls the fns of a group, so that their reads share round trips. Each
// conversation has a coroutine, which runs until it needs a key from the
// server. When all wait, one statement gets all their keys.
func (l *lane) run(t *tx, group []*update) {
	// A caller cannot return while its fn is under way, so if one wants to, all
	// reads must end. The rest of the group is then run again.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for _, u := range group {
		defer context.AfterFunc(u.ctx, cancel)()
	}

	var waiting []func() ([]byte, bool)
	for _, series := range byConversation(group) {
		resume, stop := iter.Pull(func(await func(key []byte) bool) {
			for _, u := range series {
				if t.err == nil {
					u.result = u.run(&groupReader{reader{ctx, t}, await, l, u.conversation}, t)
				}
			}
		})
		defer stop()
		waiting = append(waiting, resume)
	}
	for len(waiting) > 0 {
		var keys [][]byte
		round := waiting
		waiting = nil
		for _, resume := range round {
			if key, ok := resume(); ok {
				keys = append(keys, key)
				waiting = append(waiting, resume)
			}
		}
		// A key that was written during the round is newer here than on the server.
		keys = slices.DeleteFunc(keys, t.knows)
		if len(keys) > 0 {
			_ = t.send(ctx, func(b *pgx.Batch) { t.queueGets(b, keys) }) // t keeps the error for each Get
		}
	}
}

// byConversation splits a group into series whose updates must not overlap.
func byConversation(group []*update) map[string][]*update {
	if hasAll(group) {
		return map[string][]*update{store.All: group}
	}
	series := map[string][]*update{}
	for _, u := range group {
		series[u.conversation] = append(series[u.conversation], u)
	}
	return series
}

// A groupReader is the Reader of one update in a group.
type groupReader struct {
	reader
	await        func(key []byte) bool
	lane         *lane // nil once it knows which key the update read first
	conversation string
}

func (g *groupReader) Get(key []byte) ([]byte, error) {
	if g.lane != nil && g.conversation != store.All {
		if rest, own := strings.CutPrefix(string(key), g.conversation); own {
			g.lane.firstRead = rest
			g.lane = nil
		}
	}
	if !g.tx.knows(key) {
		g.await(key)
	}
	return g.reader.Get(key)
}

func (t *tx) knows(key []byte) bool {
	_, ok := t.known[string(key)]
	return ok
}
