package history_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// A tool loop that starts with one provider and goes on with another.
// In all examples, must returns its first argument and panics on an error.
func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	h := must(history.Open(filepath.Join(dir, "chat.db")))
	defer func() { _ = h.Close() }()

	chat := h.Conversation("support-42")
	must(chat.Append(ctx, canonical.User("Is it raining in Oslo?")))
	req := must(chat.Export(ctx, provider.Anthropic, history.ExportOptions{
		Model: "claude",
		Tools: []canonical.Tool{{Name: "weather", Parameters: json.RawMessage(`{"type":"object"}`)}},
	}))

	// Send req.Body with any client. This stands for the body of the response.
	body := strings.NewReader(`{"type":"message","role":"assistant","stop_reason":"tool_use",
		"content":[{"type":"tool_use","id":"toolu_01","name":"weather","input":{"city":"Oslo"}}]}`)
	turn := must(chat.AppendResponse(ctx, req, body))
	for _, call := range turn.Calls() {
		must(chat.Append(ctx, canonical.Result(call.ID, "rain")))
	}

	// Mistral takes only ids of nine letters and digits.
	req = must(chat.Export(ctx, provider.Mistral, history.ExportOptions{Model: "mistral-large"}))
	var request struct{ Messages []json.RawMessage }
	if err := json.Unmarshal(req.Body, &request); err != nil {
		log.Fatal(err)
	}
	for _, message := range request.Messages {
		fmt.Println(string(message))
	}
	// Output:
	// {"role":"user","content":"Is it raining in Oslo?"}
	// {"role":"assistant","content":"","tool_calls":[{"id":"eYywzVSjx","type":"function","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}]}
	// {"role":"tool","tool_call_id":"eYywzVSjx","name":"weather","content":"rain"}
}

// A turn with a key is safe to append again.
func ExampleConversation_Append_retry() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")

	turn := canonical.User("Book the 9:15.")
	turn.Key = "request-7"
	for range 2 {
		done := must(chat.Append(ctx, turn))
		fmt.Println("turn", done.Turns[0].Seq, "duplicate:", done.Duplicate)
	}

	other := canonical.User("Cancel it.")
	other.Key = "request-7"
	_, err := chat.Append(ctx, other)
	fmt.Println(errors.Is(err, history.ErrKeyReused))
	// Output:
	// turn 1 duplicate: false
	// turn 1 duplicate: true
	// true
}

// Of two writers that saw the same head, only the first succeeds.
func ExampleConversation_AppendWith_ifHead() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	seen := must(chat.Append(ctx, canonical.User("Hi"), canonical.Assistant("Hello."))).Head

	must(chat.AppendWith(ctx, history.AppendOptions{IfHead: &seen}, canonical.User("From my phone")))
	_, err := chat.AppendWith(ctx, history.AppendOptions{IfHead: &seen}, canonical.User("From my laptop"))
	if conflict, ok := errors.AsType[*history.ConflictError](err); ok {
		fmt.Println(conflict)
	}
	// Output: the head of conversation "chat" is at turn 3, not 2
}

// To edit a message, append the new text in its place.
func ExampleConversation_AppendWith_edit() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx, canonical.User("Hi"), canonical.Assistant("Hello."), canonical.User("Trains to Olso?"), canonical.Assistant("Where?")))

	must(chat.AppendWith(ctx, history.AppendOptions{Replace: 3}, canonical.User("Trains to Oslo?")))
	for _, turn := range must(chat.Dump(ctx)).Live() {
		fmt.Println(turn.Seq, turn.Text())
	}
	// Output:
	// 1 Hi
	// 2 Hello.
	// 5 Trains to Oslo?
}

// Text is shown as it arrives, and what came before a stream broke off can be kept.
func ExampleConversation_AppendResponseWith() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx, canonical.User("Tell me a story.")))
	req := must(chat.Export(ctx, provider.OpenAIChat, history.ExportOptions{Model: "gpt", Stream: true}))

	body := strings.NewReader(`data: {"choices":[{"index":0,"delta":{"content":"Once upon"}}]}

data: {"choices":[{"index":0,"delta":{"content":" a time"}}]}

`)
	done, err := chat.AppendResponseWith(ctx, req, body, history.ResponseOptions{
		OnDelta: func(d provider.Delta) { fmt.Printf("%q\n", d.Text) },
	})
	if errors.Is(err, provider.ErrCut) {
		kept := must(chat.Append(ctx, done.Turns...)).Turns[0]
		fmt.Printf("turn %d, partial: %t\n", kept.Seq, kept.Partial)
	}
	// Output:
	// "Once upon"
	// " a time"
	// turn 2, partial: true
}

// Resume after a crash. The refund has no result either, but the user has spoken since.
func ExampleConversation_Due() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx,
		canonical.User("My parcel is late."),
		canonical.Assistant("", canonical.Call("a", "refund", `{"order":7}`)),
		canonical.User("No refund. Where is it?"),
		canonical.Assistant("", canonical.Call("b", "track", `{"order":7}`)),
	))

	// The program crashes here, and starts again.
	for _, call := range must(chat.Due(ctx)) {
		fmt.Println("running", call.Name, call.Arguments)
		must(chat.Append(ctx, canonical.Result(call.ID, "in Oslo")))
	}
	for _, call := range must(chat.Pending(ctx)) {
		fmt.Println("never run:", call.Name)
	}
	// Output:
	// running track {"order":7}
	// never run: refund
}

// Regenerate an answer, list its versions, and go back to the first.
func ExampleConversation_Siblings() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx, canonical.User("Name a colour."), canonical.Assistant("Red.")))

	req := must(chat.Export(ctx, provider.OpenAIChat, history.ExportOptions{Repeat: 2}))
	must(chat.AppendResponse(ctx, req, strings.NewReader(`{"choices":[{"message":{"role":"assistant","content":"Teal."}}]}`)))

	versions := must(chat.Siblings(ctx, 2))
	for i, v := range versions {
		fmt.Printf("%d of %d: %s live: %t\n", i+1, len(versions), v.Turn.Text(), v.Live)
	}
	if err := chat.Rewind(ctx, versions[0].Tip); err != nil {
		log.Fatal(err)
	}
	fmt.Println("head:", must(chat.Info(ctx)).Head.Seq)
	// Output:
	// 1 of 2: Red. live: false
	// 2 of 2: Teal. live: true
	// head: 2
}

func ExampleConversation_Fork() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("trip")
	must(chat.Append(ctx, canonical.User("Plan a trip."), canonical.Assistant("By train?"), canonical.User("Yes.")))

	fork := must(chat.Fork(ctx, history.ForkOptions{ID: "trip-by-bike", At: 2}))
	must(fork.Append(ctx, canonical.User("No, by bike.")))
	fmt.Println(must(chat.Turn(ctx, 3)).Text())
	fmt.Println(must(fork.Turn(ctx, 3)).Text())
	fmt.Println("forked from", must(fork.Info(ctx)).Parent)
	// Output:
	// Yes.
	// No, by bike.
	// forked from trip
}

// A budget's window stays put until it must move, so that prompt caches keep hitting.
func ExampleConversation_Export_budget() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	opts := history.ExportOptions{Budget: 100, CountTokens: func(canonical.Turn) int { return 10 }}

	for i := 1; i <= 9; i++ {
		must(chat.Append(ctx, canonical.User(fmt.Sprint("question ", i))))
		req := must(chat.Export(ctx, provider.OpenAIChat, opts))
		must(chat.AppendResponse(ctx, req, strings.NewReader(`{"choices":[{"message":{"role":"assistant","content":"Yes."}}]}`)))
		window := must(provider.Decode(provider.OpenAIChat, req.Body)).Turns
		fmt.Println(len(window), "turns from", window[0].Text())
	}

	opts.Budget = 5
	_, err := chat.Export(ctx, provider.OpenAIChat, opts)
	if over, ok := errors.AsType[*history.BudgetError](err); ok {
		fmt.Println("no room in", over.Budget, "tokens")
	}
	// Output:
	// 1 turns from question 1
	// 3 turns from question 1
	// 5 turns from question 1
	// 7 turns from question 1
	// 9 turns from question 1
	// 7 turns from question 3
	// 9 turns from question 3
	// 7 turns from question 5
	// 9 turns from question 5
	// no room in 5 tokens
}

func ExampleConversation_Export_last() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx, canonical.System("Be brief."), canonical.User("1+1?"), canonical.Assistant("2"), canonical.User("2+2?")))

	req := must(chat.Export(ctx, provider.OpenAIChat, history.ExportOptions{Model: "gpt", Last: 1}))
	fmt.Println(string(req.Body))
	// Output:
	// {"model":"gpt","messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"2+2?"}]}
}

// A summary stands in for the turns before it, which stay stored.
func ExampleConversation_Export_summary() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx, canonical.User("I am Ada."), canonical.Assistant("Hello, Ada.")))
	must(chat.Append(ctx, canonical.Summary("The user is Ada."), canonical.User("Who am I?")))

	req := must(chat.Export(ctx, provider.OpenAIChat, history.ExportOptions{Model: "gpt"}))
	fmt.Println(string(req.Body))
	fmt.Println(must(chat.Info(ctx)).Turns, "turns are stored")
	// Output:
	// {"model":"gpt","messages":[{"role":"user","content":"[Summary of the conversation so far]\nThe user is Ada."},{"role":"user","content":"Who am I?"}]}
	// 4 turns are stored
}

func ExampleHistory_ForOwner() {
	ctx := context.Background()
	h := history.New(memory.New())
	must(h.ForOwner("ada").Conversation("diary").Append(ctx, canonical.User("Dear diary")))

	diary := h.ForOwner("bo").Conversation("diary")
	_, readErr := diary.Info(ctx)
	_, writeErr := diary.Append(ctx, canonical.User("Bo was here"))
	fmt.Println(errors.Is(readErr, history.ErrNotFound), errors.Is(writeErr, history.ErrNotFound))
	// Output: true true
}

func ExampleHistory_List() {
	ctx := context.Background()
	ada := history.New(memory.New()).ForOwner("ada")
	for _, title := range []string{"Monday", "Tuesday", "Wednesday"} {
		must(ada.NewConversation().AppendWith(ctx, history.AppendOptions{Labels: canonical.Labels{Title: title}}, canonical.User("Hi")))
	}

	for opts := (history.ListOptions{Limit: 2}); ; {
		page := must(ada.List(ctx, opts))
		for _, c := range page.Conversations {
			fmt.Println(c.Title, c.Turns)
		}
		opts.Cursor = page.Next
		if page.Next == "" {
			break
		}
		fmt.Println("more:")
	}
	// Output:
	// Wednesday 1
	// Tuesday 1
	// more:
	// Monday 1
}

// The page that a user gets on scrolling up from turn 4.
func ExampleConversation_Turns() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx, canonical.User("one"), canonical.Assistant("two"), canonical.User("three"), canonical.Assistant("four")))

	for turn, err := range chat.Turns(ctx, history.TurnsOptions{Reverse: true, Before: 4, Limit: 2}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(turn.Seq, turn.Role, turn.Text())
	}
	// Output:
	// 3 user three
	// 2 assistant two
}

func ExampleHistory_Search() {
	ctx := context.Background()
	h := history.New(memory.New())
	must(h.Conversation("trip").Append(ctx,
		canonical.User("Is it cold in Tromsø?"),
		canonical.Assistant("", canonical.Call("a", "weather", `{"city":"tromsø"}`)),
	))

	for hit, err := range h.Search(ctx, "TROMSØ") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %d %s: %s[%s]%s\n", hit.Conversation, hit.Seq, hit.Kind, hit.Before, hit.Match, hit.After)
	}
	// Output:
	// trip 1 text: Is it cold in [Tromsø]?
	// trip 2 call: {"city":"[tromsø]"}
}

func ExampleConversation_Redact() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx,
		canonical.User("My key is sk-12345."),
		canonical.Assistant("", canonical.Call("a", "login", `{"key":"sk-12345"}`)),
	))

	done := must(chat.Redact(ctx, history.RedactOptions{Pattern: regexp.MustCompile(`sk-\w+`)}))
	fmt.Println(done.Matches, "matches")
	fmt.Println(must(chat.Turn(ctx, 1)).Text())
	fmt.Println(must(chat.Turn(ctx, 2)).Calls()[0].Arguments)
	// Output:
	// 2 matches
	// My key is [redacted].
	// {"key":"[redacted]"}
}

// A result that arrives late does not bring a deleted conversation back.
func ExampleConversation_Delete() {
	ctx := context.Background()
	chat := history.New(memory.New()).Conversation("chat")
	must(chat.Append(ctx, canonical.User("Build it."), canonical.Assistant("", canonical.Call("a", "build", "{}"))))

	if err := chat.Delete(ctx); err != nil {
		log.Fatal(err)
	}
	_, err := chat.Append(ctx, canonical.Result("a", "Built."))
	fmt.Println(errors.Is(err, history.ErrNotFound))
	// Output: true
}

func ExampleHistory_Prune() {
	ctx := context.Background()
	h := history.New(memory.New())
	must(h.ForOwner("ada").Conversation("recent").Append(ctx, canonical.User("Hi")))
	must(h.Import(ctx, canonical.Conversation{
		ID: "last-year", Updated: time.Now().AddDate(-1, 0, 0), Turns: []canonical.Turn{canonical.User("Hi")},
	}, history.ImportOptions{}))

	fmt.Println(must(h.Prune(ctx, history.PruneOptions{OlderThan: 90 * 24 * time.Hour})))
	fmt.Println(must(h.ForOwner("ada").Prune(ctx, history.PruneOptions{All: true})))
	// Output:
	// [last-year]
	// [recent]
}

// Input that is stored already changes nothing, and input that extends it continues it.
func ExampleHistory_Import() {
	ctx := context.Background()
	h := history.New(memory.New())
	for _, request := range []string{
		`{"messages":[{"role":"user","content":"Hi"}]}`,
		`{"messages":[{"role":"user","content":"Hi"}]}`,
		`{"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello."}]}`,
	} {
		c := must(provider.Decode(provider.OpenAIChat, []byte(request)))
		done := must(h.Import(ctx, c, history.ImportOptions{}))
		fmt.Println(done.ID, "added", done.Added)
	}
	// Output:
	// ctx_823adf5534edcdac added 1
	// ctx_823adf5534edcdac added 0
	// ctx_823adf5534edcdac added 1
}
