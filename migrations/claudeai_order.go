package migrations

import (
	"cmp"
	"slices"
	"time"

	"github.com/histstore/histstore/internal/jsonx"
)

// claudeAIInOrder sorts the messages of an old export, which names no parents and can be out of order.
// A prompt and its answer can have one time, so at each time the human and the model take turns.
// If a message names its parent or has no time, the order is that of the file.
func claudeAIInOrder(messages []*jsonx.Value) []*jsonx.Value {
	type moment struct {
		time   time.Time
		sender int // 0 for the human, 1 for the model
	}
	moments := map[*jsonx.Value]moment{}
	rounds := map[*jsonx.Value]int{} // how many earlier messages have the same moment
	counts := map[moment]int{}
	for _, m := range messages {
		at := moment{time: timeOf(m.Get("created_at")).UTC()}
		if at.time.IsZero() || !m.Get("parent_message_uuid").Empty() {
			return messages
		}
		if keyword(m.Get("sender")) == "assistant" {
			at.sender = 1
		}
		moments[m] = at
		rounds[m] = counts[at]
		counts[at]++
	}
	return slices.SortedStableFunc(slices.Values(messages), func(a, b *jsonx.Value) int {
		return cmp.Or(moments[a].time.Compare(moments[b].time), rounds[a]-rounds[b], moments[a].sender-moments[b].sender)
	})
}
