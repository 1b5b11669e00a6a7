package main

import (
	"context"
	"iter"

	"github.com/histstore/histstore/aisdk"
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// aiSDK is the target that gives the UIMessages of Vercel's AI SDK. No provider takes it.
const aiSDK provider.Format = "ai-sdk"

// uiChatJSON is a line of --all, in the shape of useChat's options. Messages alone would not say whose they are.
type uiChatJSON struct {
	ID       string          `json:"id"`
	Messages []aisdk.Message `json:"messages"`
}

func (ex *exporter) printUIMessages(ctx context.Context, chat *history.Conversation, at int) error {
	turns, err := branchAt(ctx, chat, at)
	if err != nil {
		return err
	}
	var changes []provider.Change
	messages, err := aisdk.Messages(turns, aisdk.Options{Report: func(c provider.Change) { changes = append(changes, c) }})
	if err != nil {
		return err
	}
	ex.report.add(chat.ID(), changes)
	if ex.all {
		return ex.printJSONLine(uiChatJSON{chat.ID(), messages})
	}
	return ex.printJSONLine(messages)
}

// branchAt returns the turns that lead to a seq, or to the head if that is zero.
func branchAt(ctx context.Context, chat *history.Conversation, at int) (iter.Seq2[canonical.Turn, error], error) {
	if at == 0 {
		return chat.Turns(ctx, history.TurnsOptions{}), nil
	}
	if _, err := chat.Turn(ctx, at); err != nil {
		return nil, err
	}
	whole, err := chat.Dump(ctx)
	if err != nil {
		return nil, err
	}
	whole.Head = at
	return func(yield func(canonical.Turn, error) bool) {
		for _, t := range whole.Live() {
			if !yield(t, nil) {
				return
			}
		}
	}, nil
}
