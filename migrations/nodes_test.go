package migrations_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
)

func turnKeys(c canonical.Conversation) []string {
	var keys []string
	for _, t := range c.Turns {
		keys = append(keys, t.Key)
	}
	return keys
}

func TestNodes(t *testing.T) {
	ask := chatGPTSays(1, 0, "user", "a")
	checkCases(t, []readCase{{
		name: "the current message need not be the newest",
		text: chatGPTChat(2, chatGPTSays(3, 1, "assistant", "B"), chatGPTSays(2, 1, "assistant", "A"), ask),
		want: []string{"c [u: a | a: A | +1]"},
	}, {
		name: "a missing current message gives way to the newest",
		text: chatGPTChat(9, chatGPTSays(3, 1, "assistant", "B"), chatGPTSays(2, 1, "assistant", "A"), ask),
		want: []string{"c [u: a | a: B | +1]"}, warnings: []string{`f: line 1: conversation "c": no turn leads to its current message "9"`},
	}, {
		name: "an empty message links others",
		text: chatGPTChat(3, ask, chatGPTSays(2, 1, "assistant", ""), chatGPTSays(3, 2, "user", "b")),
		want: []string{"c [u: a | u: b]"},
	}, {
		name: "a missing parent", text: chatGPTChat(3, ask, chatGPTSays(3, 2, "user", "b")),
		want: []string{"c [u: b | +1]"}, warnings: []string{`f: line 1: its parent "2" is missing`},
	}, {
		name: "a cycle", text: chatGPTChat(1, chatGPTSays(1, 2, "user", "a"), chatGPTSays(2, 1, "assistant", "A")),
		want: []string{"c [a: A | u: a]"}, warnings: []string{"f: line 1: its parents form a cycle"},
	}})
}

func TestNodesHaveOneOrder(t *testing.T) {
	untimed := `"0":{"parent":"3","message":{"author":{"role":"user"},"content":{"content_type":"text","parts":["b"]}}}`
	nodes := []string{chatGPTSays(1, 0, "user", "a"), chatGPTSays(2, 1, "assistant", "A"), chatGPTSays(3, 1, "assistant", "B"), untimed}
	c := only(t, chatGPTChat(2, nodes...))
	same(t, []string{"1", "2", "3", "0"}, turnKeys(c))
	same(t, c.Turns[2].Time, c.Turns[3].Time)
	slices.Reverse(nodes)
	same(t, c, only(t, chatGPTChat(2, nodes...)))
}

func TestNodesThatGrowOnlyAddTurns(t *testing.T) {
	h := newHistory()
	path := t.TempDir() + "/conversations.json"
	nodes := []string{chatGPTSays(1, 0, "user", "a"), chatGPTCalls(2, 1, "python", "x"), chatGPTReturns(3, 2, "python", "X")}
	migrate(t, h, write(t, path, chatGPTChat(3, nodes...)))
	before := load(t, h, "c").Turns

	nodes = append(nodes, chatGPTSays(4, 3, "assistant", "A"), chatGPTSays(5, 1, "assistant", "B"))
	slices.Reverse(nodes)
	for _, want := range []int{2, 0} {
		_, stored := migrate(t, h, write(t, path, chatGPTChat(4, nodes...)))
		same(t, want, added(stored))
	}
	after := load(t, h, "c")
	same(t, before, after.Turns[:3])
	same(t, 4, after.Head)
}

func TestNodesTakeLinearTime(t *testing.T) {
	const n = 20_000
	var nodes []string
	for i := 1; i <= n; i++ {
		nodes = append(nodes, chatGPTCalls(i, i-1, "python", "x"), chatGPTReturns(n+i, n+i-1, "browser", "r"))
	}
	same(t, n+1, len(only(t, chatGPTChat(2*n, nodes...)).Turns))

	html := strings.Repeat("> </details><details type=\"reasoning\"><summary></summary>\n", n)
	only(t, openWebUIAnswer(fmt.Sprintf(`"content":%q`, html)))
}
