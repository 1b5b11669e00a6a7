package main

import (
	"context"
	"encoding/json"

	"google.golang.org/genai"
)

func geminiAgent(ctx context.Context, c connection, questions ...string) (answer string, err error) {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: c.key, HTTPClient: c.client, HTTPOptions: genai.HTTPOptions{BaseURL: c.url, APIVersion: "v1beta"},
	})
	if err != nil {
		return "", err
	}
	chat, err := client.Chats.Create(ctx, "gemini-test", &genai.GenerateContentConfig{
		SystemInstruction: genai.NewContentFromText(prompt, genai.RoleUser),
		Tools:             []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: "weather", ParametersJsonSchema: weatherSchema}}}},
	}, nil)
	if err != nil {
		return "", err
	}
	for _, question := range questions {
		for next := []*genai.Part{{Text: question}}; len(next) > 0; {
			parts, err := sendParts(ctx, chat, c.stream, next)
			if err != nil {
				return "", err
			}
			answer = ""
			next = nil
			for _, part := range parts {
				answer += part.Text
				if part.FunctionCall != nil {
					next = append(next, runCall(part.FunctionCall))
				}
			}
		}
	}
	return answer, nil
}

func runCall(call *genai.FunctionCall) *genai.Part {
	arguments, _ := json.Marshal(call.Args) // they came from JSON
	return &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"result": weather(string(arguments))}}}
}

func sendParts(ctx context.Context, chat *genai.Chat, stream bool, parts []*genai.Part) (answer []*genai.Part, err error) {
	if !stream {
		response, err := chat.Send(ctx, parts...)
		if err != nil {
			return nil, err
		}
		return response.Candidates[0].Content.Parts, nil
	}
	for chunk, err := range chat.SendStream(ctx, parts...) {
		if err != nil {
			return nil, err
		}
		if len(chunk.Candidates) > 0 && chunk.Candidates[0].Content != nil {
			answer = append(answer, chunk.Candidates[0].Content.Parts...)
		}
	}
	return answer, nil
}
