package histeino_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/schema"

	histeino "github.com/histstore/histstore/contrib/eino"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

func ExampleNewAgent() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("support-42") // or history.Open, for a file
	chatModel := &scripted{[]*schema.Message{schema.AssistantMessage("Not today.", nil)}}

	agent, err := histeino.NewAgent(ctx, chat,
		&adk.ChatModelAgentConfig{Instruction: "Be brief.", Model: chatModel},
		histeino.Options{Model: "claude-sonnet-4-5", Format: provider.Anthropic})
	if err != nil {
		log.Fatal(err)
	}
	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent}).Query(ctx, "Is it raining in Oslo?")
	for event, more := events.Next(); more; event, more = events.Next() {
		if event.Err != nil {
			log.Fatal(event.Err)
		}
	}

	for turn, err := range chat.Turns(ctx, history.TurnsOptions{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s\n", turn.Role, turn.Text())
	}
	// Output:
	// user: Is it raining in Oslo?
	// assistant: Not today.
}

// scripted stands in for a model component, and gives its answers in order.
type scripted struct {
	answers []*schema.Message
}

func (s *scripted) Generate(context.Context, []*schema.Message, ...model.Option) (*schema.Message, error) {
	answer := s.answers[0]
	s.answers = s.answers[1:]
	return answer, nil
}

func (s *scripted) Stream(ctx context.Context, input []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	answer, err := s.Generate(ctx, input)
	return schema.StreamReaderFromArray([]*schema.Message{answer}), err
}
