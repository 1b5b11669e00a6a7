package main

import (
	"context"
	"errors"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
)

func anthropicAgent(ctx context.Context, c connection, questions ...string) (answer string, err error) {
	params := anthropic.MessageNewParams{
		Model: "claude-test", MaxTokens: 1024, System: []anthropic.TextBlockParam{{Text: prompt}},
		Tools: []anthropic.ToolUnionParam{anthropic.ToolUnionParamOfTool(anthropic.ToolInputSchemaParam{Properties: weatherSchema["properties"]}, "weather")},
	}
	for _, question := range questions {
		for next := []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(question)}; len(next) > 0; {
			params.Messages = append(params.Messages, anthropic.NewUserMessage(next...))
			message, err := newMessage(ctx, c, params)
			if err != nil {
				return "", err
			}
			params.Messages = append(params.Messages, message.ToParam())
			answer = ""
			next = nil
			for _, block := range message.Content {
				answer += block.Text
				if block.Type == "tool_use" {
					next = append(next, anthropic.NewToolResultBlock(block.ID, weather(string(block.Input)), false))
				}
			}
		}
	}
	return answer, nil
}

func newMessage(ctx context.Context, c connection, params anthropic.MessageNewParams) (*anthropic.Message, error) {
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithHTTPClient(c.client), option.WithBaseURL(c.url), option.WithAPIKey(c.key))
	if !c.stream {
		return client.Messages.New(ctx, params)
	}
	var whole anthropic.Message
	var err error
	stream := client.Messages.NewStreaming(ctx, params)
	for err == nil && stream.Next() {
		err = whole.Accumulate(stream.Current())
	}
	return &whole, errors.Join(err, stream.Err(), stream.Close())
}
