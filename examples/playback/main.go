// Playback runs an agent against a recording, with no network, key or database.
// One recording serves every SDK.
//
//	go run ./playback -sdk gemini -stream
//	go run ./playback -sdk anthropic "And in Bergen?"
//
// The agents are ordinary SDK code, and know nothing of histstore. They are only
// given an HTTP client: here a player's, and in playback_test.go a recorder's too.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

//go:embed weather.json
var fixture []byte

const (
	question = "Is it raining in Oslo or in Rome?"
	prompt   = "Answer in one line."
	// nowhere is the base URL where a player is the transport. It never resolves.
	nowhere = "http://player.invalid"
)

// A connection says how an agent reaches its model.
type connection struct {
	client   *http.Client
	url, key string
	stream   bool
}

// An agent asks each question in turn, runs the tool that the model calls, and returns the last answer.
type agent func(ctx context.Context, c connection, questions ...string) (string, error)

var agents = map[string]agent{"openai-chat": chatAgent, "openai-responses": responsesAgent, "anthropic": anthropicAgent, "gemini": geminiAgent}

var weatherSchema = map[string]any{"type": "object", "properties": map[string]any{"city": map[string]any{"type": "string"}}}

// weather is the agents' tool.
func weather(arguments string) string {
	var in struct{ City string }
	if err := json.Unmarshal([]byte(arguments), &in); err != nil {
		return err.Error()
	}
	return cmp.Or(map[string]string{"Oslo": "rain"}[in.City], "sun")
}

func main() {
	sdk := flag.String("sdk", "anthropic", "anthropic, gemini, openai-chat or openai-responses")
	stream := flag.Bool("stream", false, "ask for streams")
	flag.Parse()
	answer, err := play(context.Background(), *sdk, *stream, cmp.Or(strings.Join(flag.Args(), " "), question))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func play(ctx context.Context, sdk string, stream bool, question string) (string, error) {
	if agents[sdk] == nil {
		return "", fmt.Errorf("there is no agent for %q", sdk)
	}
	recording, err := provider.Decode(provider.Canonical, fixture)
	if err != nil {
		return "", err
	}
	player, err := replay.NewPlayer(recording, replay.PlayerOptions{})
	if err != nil {
		return "", err
	}
	return agents[sdk](ctx, connection{&http.Client{Transport: player}, nowhere, "unused", stream}, question)
}
