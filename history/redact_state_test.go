package history_test

import (
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/replay"
)

func TestRedactDropsStateThatAloneHasAMatch(t *testing.T) {
	for name, state := range map[string]string{
		"plain":     "José",
		"escaped":   `{"who":"Jos\u00e9"}`,
		"nested":    `{"who":"{\"name\":\"Jos\\u00E9\"}"}`,
		"binary":    "\xff\x00Jos\\u00e9",
		"José":      "{}",
		`Jos\u00e9`: "{}",
	} {
		c := inMemory(t).Conversation("c")
		head := must(c.Append(background, canonical.User("hi"))).Head
		ok(t, c.SetState(background, name, head, []byte(state)))
		found := history.Redaction{Conversations: 1, Matches: 1}

		equal(t, must(c.Redact(background, history.RedactOptions{Text: "nobody"})), history.Redaction{})
		equal(t, must(c.Redact(background, history.RedactOptions{Text: "José", DryRun: true})), found)
		equal(t, countStates(c), 1)
		equal(t, must(c.Redact(background, history.RedactOptions{Text: "José"})), found)
		equal(t, countStates(c), 0)
		_ = failsAs[*history.ConflictError](t, c.SetState(background, name, head, []byte(state)))
	}
}

func TestRedactDropsAProcessorsState(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("<ann"), canonical.User("&bob>"))
	join := func(all *string, turn canonical.Turn) error {
		*all += turn.Text()
		return nil
	}
	p := must(replay.NewProcessor(join, replay.ProcessorOptions{Name: "join"}))
	_, _, err := p.Run(background, c)
	ok(t, err)

	// The state spells this as \u003cann\u0026bob\u003e.
	equal(t, must(c.Redact(background, history.RedactOptions{Text: "<ann&bob>"})), history.Redaction{Conversations: 1, Matches: 1})
	equal(t, countStates(c), 0)
}

func countStates(c *history.Conversation) int {
	states, _, err := c.States(background)
	return len(must(states, err))
}
