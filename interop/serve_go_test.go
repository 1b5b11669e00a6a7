package interop

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/conversations"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/internal/pgtest"
)

func (s served) client(opts ...option.RequestOption) *openai.Client {
	return new(openai.NewClient(append(opts, option.WithBaseURL(s.url), option.WithAPIKey(serverToken))...))
}

func saying(model, conversation, text string) responses.ResponseNewParams {
	params := responses.ResponseNewParams{Model: model, Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(text)}}
	params.Tools = []responses.ToolUnionParam{responses.ToolParamOfFunction("weather", map[string]any{"type": "object"}, false)}
	if conversation != "" {
		params.Conversation.OfString = openai.String(conversation)
	}
	return params
}

// answering returns the request with the result of a response's call.
func answering(asked *responses.Response, model string) responses.ResponseNewParams {
	params := saying(model, asked.Conversation.ID, "")
	if asked.Conversation.ID == "" {
		params.PreviousResponseID = openai.String(asked.ID)
	}
	params.Input = responses.ResponseNewParamsInputUnion{}
	for _, item := range asked.Output {
		if item.Type == "function_call" {
			output := responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(item.CallID)}
			output.Output.OfString = openai.String("rain")
			params.Input.OfInputItemList = append(params.Input.OfInputItemList, responses.ResponseInputItemUnionParam{OfFunctionCallOutput: &output})
		}
	}
	return params
}

func respond(t *testing.T, client *openai.Client, stream bool, params responses.ResponseNewParams) *responses.Response {
	t.Helper()
	if !stream {
		return succeed(client.Responses.New(t.Context(), params))
	}
	var text string
	events := client.Responses.NewStreaming(t.Context(), params)
	for events.Next() {
		switch e := events.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			text += e.Delta
		case responses.ResponseCompletedEvent:
			same(t, text, e.Response.OutputText())
			return &e.Response
		}
	}
	t.Fatalf("the stream ended early: %v", events.Err())
	return nil
}

func itemTypes(t *testing.T, client *openai.Client, conversation string) string {
	t.Helper()
	var types []string
	pages := client.Conversations.Items.ListAutoPaging(t.Context(), conversation, conversations.ItemListParams{Order: "asc", Limit: openai.Int(3)})
	for pages.Next() {
		types = append(types, pages.Current().Type)
	}
	same(t, pages.Err(), nil)
	return strings.Join(types, " ")
}

func succeed[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return e.StatusCode
	}
	return 0
}

func TestGoSDK(t *testing.T) {
	upstream := modeltest.NewServer(t, forecast)
	client := startServe(t, tempDB(t), upstream).client()
	ctx := t.Context()
	for model := range servedFormats {
		for _, stream := range []bool{false, true} {
			id := succeed(client.Conversations.New(ctx, conversations.ConversationNewParams{})).ID
			for _, conversation := range []string{id, ""} {
				asked := respond(t, client, stream, saying(model, conversation, "The weather?"))
				told := respond(t, client, stream, answering(asked, model))
				same(t, told.OutputText(), "The weather?|rain")
				same(t, told.Usage.TotalTokens, 17)
				same(t, succeed(client.Responses.Get(ctx, told.ID, responses.ResponseGetParams{})).OutputText(), told.OutputText())
				same(t, succeed(client.Responses.InputItems.List(ctx, told.ID, responses.InputItemListParams{})).Data[0].Type, "function_call_output")
				same(t, client.Responses.Delete(ctx, told.ID), nil)
			}
			last := succeed(client.Conversations.Items.List(ctx, id, conversations.ItemListParams{})).Data[0].ID
			same(t, succeed(client.Conversations.Items.Get(ctx, id, last, conversations.ItemGetParams{})).Role, "assistant")
			succeed(client.Conversations.Items.Delete(ctx, id, last))
			same(t, strings.HasSuffix(itemTypes(t, client, id), "function_call_output"), true)
			same(t, succeed(client.Conversations.Delete(ctx, id)).Deleted, true)
			_, err := client.Conversations.Get(ctx, id)
			same(t, statusOf(err), http.StatusNotFound)
		}
	}
	checkSigned(t, upstream.Requests())
}

func TestTheSDKsOwnRetriesDoubleNothing(t *testing.T) {
	var tries atomic.Int32
	upstream := modeltest.NewServer(t, func(req modeltest.Request) modeltest.Reply {
		if tries.Add(1) <= 2 {
			return modeltest.Reply{Overloaded: true}
		}
		return forecast(req)
	})
	client := startServe(t, tempDB(t), upstream).client()
	same(t, respond(t, client, true, saying(claudeModel, "c", "Hi")).OutputText(), "Hi")
	same(t, itemTypes(t, client, "c"), "message message")
}

// holding is a model whose answer to a result stops after its text, until release is closed. It does so once.
func holding(release <-chan struct{}) func(modeltest.Request) modeltest.Reply {
	var once sync.Once
	return func(req modeltest.Request) modeltest.Reply {
		reply := forecast(req)
		if len(reply.Calls) == 0 {
			once.Do(func() { reply.Hold = release })
		}
		return reply
	}
}

// untilText begins a stream, and returns a function that reads the rest and gives the last event's type.
func untilText(t *testing.T, s served, params responses.ResponseNewParams) (rest func() string) {
	events := s.client().Responses.NewStreaming(t.Context(), params)
	for events.Current().Type != "response.output_text.delta" {
		if !events.Next() {
			t.Fatalf("no text came: %v", events.Err())
		}
	}
	return func() (last string) {
		for events.Next() {
			last = events.Current().Type
		}
		return last
	}
}

func TestAKillInMidLoop(t *testing.T) {
	for _, conversation := range []string{"c", ""} {
		db := tempDB(t)
		upstream := modeltest.NewServer(t, holding(make(chan struct{})))
		s := startServe(t, db, upstream)
		asked := respond(t, s.client(), true, saying(claudeModel, conversation, "The weather?"))
		s.kill() // while the tool runs

		s = startServe(t, db, upstream)
		untilText(t, s, answering(asked, claudeModel))
		s.kill() // while the answer arrives
		checkSigned(t, upstream.Requests())

		client := startServe(t, db, upstream).client()
		told := respond(t, client, true, answering(asked, geminiModel))
		same(t, told.OutputText(), "The weather?|rain")
		if conversation != "" {
			same(t, itemTypes(t, client, conversation), "message reasoning message function_call function_call_output message")
		}
	}
}

func TestAnInterruptFinishesStreams(t *testing.T) {
	release := make(chan struct{})
	s := startServe(t, tempDB(t), modeltest.NewServer(t, holding(release)))
	rest := untilText(t, s, saying(claudeModel, "c", "Hi"))
	same(t, s.cmd.Process.Signal(os.Interrupt), nil)
	for { // until it takes no more
		resp, err := http.Get(strings.TrimSuffix(s.url, "/v1") + "/health")
		if err != nil {
			break
		}
		same(t, resp.Body.Close(), nil)
	}
	close(release)
	same(t, rest(), "response.completed")
	same(t, s.cmd.Wait(), nil)
}

func TestTwoReplicasOnOnePostgres(t *testing.T) {
	db := pgtest.URL(t)
	upstream := modeltest.NewServer(t, forecast)
	noRetries := option.WithMaxRetries(0)
	replicas := []*openai.Client{startServe(t, db, upstream).client(noRetries), startServe(t, db, upstream).client(noRetries)}
	for _, conversation := range []string{"loop", ""} {
		asked := respond(t, replicas[0], true, saying(claudeModel, conversation, "The weather?"))
		same(t, respond(t, replicas[1], true, answering(asked, claudeModel)).OutputText(), "The weather?|rain")
	}
	checkSigned(t, upstream.Requests())

	// Each answer recites the history, so it shows whether the requests were ordered.
	const requests = 24
	answers := make([]string, requests)
	var all sync.WaitGroup
	for i := range requests {
		all.Go(func() {
			for try := 0; ; try++ {
				r, err := replicas[(i+try)%2].Responses.New(t.Context(), saying(qwenModel, "race", fmt.Sprintf("<%d>", i)))
				if statusOf(err) != http.StatusConflict {
					answers[i] = succeed(r, err).OutputText()
					return
				}
			}
		})
	}
	all.Wait()
	whole := respond(t, replicas[0], false, saying(qwenModel, "race", "end")).OutputText()
	same(t, strings.Count(whole, "|"), requests)
	for i, answer := range answers {
		if !strings.HasPrefix(whole, answer) || !strings.HasSuffix(answer, fmt.Sprintf("<%d>", i)) {
			t.Errorf("request %d was answered after %s, but the history is %s", i, answer, whole)
		}
	}
	same(t, len(strings.Fields(itemTypes(t, replicas[1], "race"))), 2*requests+2)
}
