package canonical_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/histstore/histstore/canonical"
)

// vectors were computed by an independent implementation of the formulas.
type vectors struct {
	DefinitionHash []struct {
		Definitions, Constants map[string]string
		Hash                   string
	} `json:"definition_hash"`
	SegmentHash []struct {
		Segments [][2]string
		Hash     string
	} `json:"segment_hash"`
	ContextID []struct{ System, Role, Content, ID string } `json:"context_id"`
	TurnKey   []struct {
		Conversation, Key string
		Seq               int
	} `json:"turn_key"`
	CallID []struct {
		Provider, Tool, ID string
		RawID              string `json:"raw_id"`
		TurnKey            string `json:"turn_key"`
		Index              int
	} `json:"call_id"`
}

func TestVectors(t *testing.T) {
	data, err := os.ReadFile("../testdata/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var v vectors
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	checked := 0
	check := func(input any, got, want string) {
		t.Helper()
		checked++
		if got != want {
			t.Errorf("%+v: got %s", input, got)
		}
	}
	for _, c := range v.DefinitionHash {
		got, err := canonical.DefinitionHash(raw(c.Definitions), raw(c.Constants))
		if err != nil {
			t.Fatal(err)
		}
		check(c, got, c.Hash)
	}
	for _, c := range v.SegmentHash {
		var segments []canonical.Segment
		for _, s := range c.Segments {
			segments = append(segments, canonical.Segment{Label: s[0], Data: []byte(s[1])})
		}
		check(c, fmt.Sprintf("%016x", canonical.SegmentHash(segments...)), c.Hash)
	}
	for _, c := range v.ContextID {
		first := canonical.User(c.Content)
		first.Role = canonical.Role(c.Role)
		check(c, canonical.ContextID([]canonical.Turn{canonical.System(c.System), first}), c.ID)
	}
	for _, c := range v.TurnKey {
		check(c, canonical.TurnKey(c.Conversation, c.Seq), c.Key)
	}
	for _, c := range v.CallID {
		check(c, canonical.CallID(c.Provider, c.RawID, c.Tool, c.TurnKey, c.Index), c.ID)
	}
	if checked != 28 {
		t.Errorf("checked %d vectors, want 28", checked)
	}
}

func raw(texts map[string]string) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for name, text := range texts {
		values[name] = json.RawMessage(text)
	}
	return values
}

func TestCallIDDependsOnEveryInput(t *testing.T) {
	legal, seen := regexp.MustCompile(`^hist_tool_[a-zA-Z0-9_-]{24}$`), map[string]bool{}
	for _, id := range []string{
		canonical.CallID("kimi", "a", "f", "k", 0),
		canonical.CallID("mistral", "a", "f", "k", 0),
		canonical.CallID("kimi", "a|b:\x00", "f", "k", 0),
		canonical.CallID("kimi", "a", "g", "k", 0),
		canonical.CallID("kimi", "a", "f", "l", 0),
		canonical.CallID("kimi", "a", "f", "k", 1),
		canonical.CallID("kimi", "af", "", "k", 0),
		canonical.CallID("", "", "", "", 0),
	} {
		if seen[id] || !legal.MatchString(id) {
			t.Errorf("%s is repeated or illegal", id)
		}
		seen[id] = true
	}
}

func TestContextIDNeedsAFirstMessage(t *testing.T) {
	if id := canonical.ContextID([]canonical.Turn{canonical.System("Be brief.")}); id != "" {
		t.Errorf("got %s", id)
	}
}

func TestDefinitionHashNamesABadValue(t *testing.T) {
	_, err := canonical.DefinitionHash(nil, raw(map[string]string{"limit": "{"}))
	if err == nil || !regexp.MustCompile(`constant "limit"`).MatchString(err.Error()) {
		t.Errorf("got %v", err)
	}
}
