package main

import (
	"context"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

func (c connection) openAI() openai.Client {
	return openai.NewClient(option.WithHTTPClient(c.client), option.WithBaseURL(c.url), option.WithAPIKey(c.key))
}

func chatAgent(ctx context.Context, c connection, questions ...string) (answer string, err error) {
	params := openai.ChatCompletionNewParams{
		Model:    "gpt-test",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(prompt)},
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "weather", Parameters: weatherSchema})},
	}
	for _, question := range questions {
		params.Messages = append(params.Messages, openai.UserMessage(question))
		for calling := true; calling; {
			completion, err := complete(ctx, c, params)
			if err != nil {
				return "", err
			}
			message := completion.Choices[0].Message
			params.Messages = append(params.Messages, message.ToParam())
			for _, call := range message.ToolCalls {
				params.Messages = append(params.Messages, openai.ToolMessage(weather(call.Function.Arguments), call.ID))
			}
			answer = message.Content
			calling = len(message.ToolCalls) > 0
		}
	}
	return answer, nil
}

func complete(ctx context.Context, c connection, params openai.ChatCompletionNewParams) (*openai.ChatCompletion, error) {
	client := c.openAI()
	if !c.stream {
		return client.Chat.Completions.New(ctx, params)
	}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	var whole openai.ChatCompletionAccumulator
	stream := client.Chat.Completions.NewStreaming(ctx, params)
	for stream.Next() {
		whole.AddChunk(stream.Current())
	}
	return &whole.ChatCompletion, errors.Join(stream.Err(), stream.Close())
}

func responsesAgent(ctx context.Context, c connection, questions ...string) (answer string, err error) {
	params := responses.ResponseNewParams{
		Model:        "gpt-test",
		Instructions: openai.String(prompt),
		Tools:        []responses.ToolUnionParam{responses.ToolParamOfFunction("weather", weatherSchema, false)},
	}
	add := func(items ...responses.ResponseInputItemUnionParam) {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, items...)
	}
	for _, question := range questions {
		add(responses.ResponseInputItemParamOfMessage(question, responses.EasyInputMessageRoleUser))
		for calling := true; calling; {
			response, err := respond(ctx, c, params)
			if err != nil {
				return "", err
			}
			var results []responses.ResponseInputItemUnionParam
			for _, item := range response.Output {
				switch item := item.AsAny().(type) {
				case responses.ResponseOutputMessage:
					add(responses.ResponseInputItemUnionParam{OfOutputMessage: new(item.ToParam())})
				case responses.ResponseFunctionToolCall:
					add(responses.ResponseInputItemUnionParam{OfFunctionCall: new(item.ToParam())})
					result := responses.ResponseInputItemParamOfFunctionCallOutput(weather(item.Arguments))
					result.OfFunctionCallOutput.CallID = openai.String(item.CallID)
					results = append(results, result)
				}
			}
			add(results...)
			answer = response.OutputText()
			calling = len(results) > 0
		}
	}
	return answer, nil
}

func respond(ctx context.Context, c connection, params responses.ResponseNewParams) (*responses.Response, error) {
	client := c.openAI()
	if !c.stream {
		return client.Responses.New(ctx, params)
	}
	var whole responses.Response
	stream := client.Responses.NewStreaming(ctx, params)
	for stream.Next() {
		if event := stream.Current(); event.Type == "response.completed" {
			whole = event.Response
		}
	}
	return &whole, errors.Join(stream.Err(), stream.Close())
}
