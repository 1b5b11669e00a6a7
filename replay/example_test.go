package replay_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store/memory"
)

func ExampleSteps() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("demo")
	if _, err := chat.Append(ctx, canonical.User("Rain in Oslo?"), canonical.Assistant("Yes.")); err != nil {
		log.Fatal(err)
	}
	for step, err := range replay.Steps(ctx, chat, replay.StepOptions{Format: provider.Gemini}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s\nwas answered: %s\n", step.Request, step.Answer.Text())
	}
	// Output:
	// {"contents":[{"role":"user","parts":[{"text":"Rain in Oslo?"}]}]}
	// was answered: Yes.
}

// askClaude stands for any SDK that is given an http.Client.
func askClaude(ctx context.Context, client *http.Client, question string) (string, error) {
	body := fmt.Sprintf(`{"model":"claude","max_tokens":99,"messages":[{"role":"user","content":%q}]}`, question)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://model.invalid/v1/messages", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	answer, err := provider.DecodeResponse(provider.Anthropic, resp.Body, nil)
	return answer.Text(), err
}

func ExamplePlayer() {
	recording := canonical.Conversation{Turns: []canonical.Turn{canonical.User("Rain in Oslo?"), canonical.Assistant("Yes.")}}
	player, err := replay.NewPlayer(recording, replay.PlayerOptions{})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	client := &http.Client{Transport: player}

	_, err = askClaude(ctx, client, "Rain in Rome?")
	fmt.Println(err, player.Unplayed())
	answer, _ := askClaude(ctx, client, "Rain in Oslo?")
	fmt.Println(answer, player.Unplayed())
	// Output:
	// the provider reports an error (invalid_request_error): "histstore player: the request leaves the recording at turn 1: the recording has user text `Rain in Oslo?`, but the request has user text `Rain in Rome?`" [2]
	// Yes. []
}

func ExampleRecorder() {
	// In an app, leave Transport out: the calls then go to the provider.
	model, err := replay.NewPlayer(canonical.Conversation{Turns: []canonical.Turn{canonical.User("Hi"), canonical.Assistant("Hello.")}}, replay.PlayerOptions{})
	if err != nil {
		log.Fatal(err)
	}
	h := history.New(memory.New())
	client := &http.Client{Transport: replay.NewRecorder(h, replay.RecorderOptions{Transport: model})}

	ctx := replay.WithConversation(context.Background(), "support-42")
	if _, err := askClaude(ctx, client, "Hi"); err != nil {
		log.Fatal(err)
	}
	for turn, err := range h.Conversation("support-42").Turns(ctx, history.TurnsOptions{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(turn.Role, turn.Text())
	}
	// Output:
	// user Hi
	// assistant Hello.
}

func ExampleProcessor() {
	words, err := replay.NewProcessor(func(count *int, turn canonical.Turn) error {
		*count += len(strings.Fields(turn.Text()))
		return nil
	}, replay.ProcessorOptions{Name: "words", Version: "1"})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("demo")
	for _, text := range []string{"Rain in Oslo?", "And Rome?"} {
		if _, err := chat.Append(ctx, canonical.User(text)); err != nil {
			log.Fatal(err)
		}
		count, run, err := words.Run(ctx, chat)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(count, "words, from", run.Turns, "new turn")
	}
	// Output:
	// 3 words, from 1 new turn
	// 5 words, from 1 new turn
}
