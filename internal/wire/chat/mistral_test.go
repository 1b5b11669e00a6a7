package chat

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/histstore/histstore/internal/wire"
)

func TestMistralVectors(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/vectors.json")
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
			if got := appendMistralID(nil, wire.CallFacts{ID: call.ID}, attempt); string(got) != want {
				t.Errorf("%s, attempt %d: got %s, want %s", call.ID, attempt, got, want)
			}
		}
	}
}
