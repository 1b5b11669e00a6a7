package ident

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestMistralVectors(t *testing.T) {
	data, err := os.ReadFile("../../testdata/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors struct {
		Calls []struct {
			ID      string
			Mistral []string
		} `json:"call_id"`
	}
	if err := json.Unmarshal(data, &vectors); err != nil || len(vectors.Calls) == 0 {
		t.Fatalf("%d vectors, %v", len(vectors.Calls), err)
	}
	for _, call := range vectors.Calls {
		for attempt, want := range call.Mistral {
			if got := Mistral(call.ID, attempt); string(got[:]) != want {
				t.Errorf("%s, attempt %d: got %s, want %s", call.ID, attempt, got, want)
			}
		}
	}
}

func TestRespelledNamesAreLegalAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	long := strings.Repeat("x", 200)
	for _, name := range []string{"", "a.b", "a/b", "9lives", "søk", "$web_search", long + "1", long + "2"} {
		got := Respell(name)
		for format, r := range rules {
			if !r.Name.Legal(got) {
				t.Errorf("%s refuses %q", format, got)
			}
		}
		if seen[got] {
			t.Errorf("%q is used twice", got)
		}
		seen[got] = true
	}
}
