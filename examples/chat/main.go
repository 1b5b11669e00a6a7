// Chat is a terminal chat whose model may read files, if you agree.
//
//	go run ./chat -anthropic MODEL -openai MODEL
//
// Answers stream. When one provider fails, the other takes over, even between a
// tool call and its answer; /switch changes over by hand. Kill the program at
// any moment, and it goes on from there when it is started again.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/openai/openai-go/v3"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func main() {
	db := flag.String("db", "chat.db", "the database")
	id := flag.String("id", "terminal", "the conversation")
	claude := flag.String("anthropic", "", "Anthropic's model")
	gpt := flag.String("openai", "", "OpenAI's model")
	flag.Parse()
	if *claude == "" || *gpt == "" {
		log.Fatal("usage: chat -anthropic MODEL -openai MODEL")
	}

	// This is all the glue. Each SDK finds its key in the environment.
	anthropicClient := anthropic.NewClient()
	openaiClient := openai.NewClient()
	models := [2]model{
		{*claude, provider.Anthropic, func(ctx context.Context, req *history.Request) (resp *http.Response, err error) {
			err = anthropicClient.Post(ctx, "v1/messages", req.Body, &resp)
			return resp, err
		}},
		{*gpt, provider.OpenAIChat, func(ctx context.Context, req *history.Request) (resp *http.Response, err error) {
			err = openaiClient.Post(ctx, "chat/completions", req.Body, &resp)
			return resp, err
		}},
	}

	h, err := history.Open(*db)
	if err != nil {
		log.Fatal(err)
	}
	a := &app{chat: h.Conversation(*id), models: models, input: bufio.NewScanner(os.Stdin)}
	if err := a.run(context.Background()); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
}
