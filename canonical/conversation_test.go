package canonical_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
)

func TestJSONLosesNothing(t *testing.T) {
	setup := &canonical.Setup{Tools: []canonical.Tool{{Name: "look", Parameters: json.RawMessage(`{"b":1.50,"a":"\ud83d"}`)}}}
	want := canonical.Conversation{ID: "c", Labels: canonical.Labels{Title: "T", Metadata: map[string]string{"k": "\xff"}}, Turns: []canonical.Turn{
		canonical.User("half \xed\xa0\xbd, bad \xff, NUL \x00, 한"),
		canonical.Assistant("", canonical.Call("1", "look", `{"cut`)),
	}}
	want.Turns[0].Setup, want.Turns[1].Setup = setup, setup

	data, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(string(data), `"setup"`); n != 1 {
		t.Errorf("the setup is written %d times: %s", n, data)
	}
	var got canonical.Conversation
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestNewerJSONIsRefused(t *testing.T) {
	if err := json.Unmarshal([]byte(`{"histstore":2,"turns":[]}`), new(canonical.Conversation)); err == nil {
		t.Error("version 2 was read")
	}
}

func TestLiveFollowsParents(t *testing.T) {
	c := canonical.Conversation{Head: 3, Turns: []canonical.Turn{{Seq: 1}, {Seq: 2, Parent: 1}, {Seq: 3, Parent: 1}, {Seq: 4, Parent: 2}}}
	if d := cmp.Diff([]canonical.Turn{c.Turns[0], c.Turns[2]}, c.Live()); d != "" {
		t.Error(d)
	}
}
