// Clients asks one question through an official SDK. Ask the next
// through another, and the conversation goes on there.
//
//	go run ./clients -to anthropic -model MODEL "Name a town in Norway."
//	go run ./clients -to gemini -model MODEL -stream "Does it rain there?"
//
// An export goes to the SDK as bytes. Never unmarshal it into the SDK's
// parameter types: they drop unknown blocks and round large integers.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/openai/openai-go/v3"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func main() {
	db := flag.String("db", "chat.db", "the database")
	to := flag.String("to", "anthropic", "anthropic, gemini, openai-chat or openai-responses")
	var opts history.ExportOptions
	flag.StringVar(&opts.Model, "model", "", "the model (default: the last one used with that provider)")
	flag.BoolVar(&opts.Stream, "stream", false, "print the answer as it arrives")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: clients [flags] QUESTION")
	}
	h, err := history.Open(*db)
	if err != nil {
		log.Fatal(err)
	}
	question := strings.Join(flag.Args(), " ")
	err = ask(context.Background(), h.Conversation("clients"), question, provider.Format(*to), opts, os.Stdout)
	if err := errors.Join(err, h.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println()
}

func ask(ctx context.Context, chat *history.Conversation, question string, to provider.Format, opts history.ExportOptions, out io.Writer) error {
	if _, err := chat.Append(ctx, canonical.User(question)); err != nil {
		return err
	}
	req, err := chat.Export(ctx, to, opts)
	if err != nil {
		return err
	}
	answer, err := send(ctx, to, req, opts.Stream)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	_, err = chat.AppendResponseWith(ctx, req, answer, history.ResponseOptions{OnDelta: func(d provider.Delta) {
		if !d.Reasoning {
			_, _ = io.WriteString(out, d.Text)
		}
	}})
	return err
}

// send returns the raw answer to req. Each SDK finds its key in the environment.
func send(ctx context.Context, to provider.Format, req *history.Request, stream bool) (io.ReadCloser, error) {
	var resp *http.Response
	var err error
	switch to {
	case provider.OpenAIChat:
		client := openai.NewClient()
		err = client.Post(ctx, "chat/completions", req.Body, &resp)
	case provider.OpenAIResponses:
		client := openai.NewClient()
		err = client.Post(ctx, "responses", req.Body, &resp)
	case provider.Anthropic:
		client := anthropic.NewClient()
		err = client.Post(ctx, "v1/messages", req.Body, &resp)
	case provider.Gemini:
		return sendGemini(ctx, req, stream)
	default:
		err = fmt.Errorf("there is no SDK here for %s", to)
	}
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}
