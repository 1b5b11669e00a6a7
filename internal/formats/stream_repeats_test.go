package formats

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// callDelta returns a delta with one fragment of a call. head holds its index and id, and name may be empty.
func callDelta(head, name, arguments string) string {
	function := `"arguments":` + jsonx.Quote(arguments)
	if name != "" {
		function = `"name":"` + name + `",` + function
	}
	return calls(`{` + head + `"function":{` + function + `}}`)
}

// callsIn returns each call of a streamed answer as its name and arguments.
func callsIn(t *testing.T, events string, wantErr error) (found []string) {
	t.Helper()
	checkEvents(t, events)
	response, format, err := readResponse("", strings.NewReader(events), nil)
	if !errors.Is(err, wantErr) {
		t.Fatalf("error %v in %s", err, events)
	}
	turn, err := Find(format).ReadAnswer(response)
	if err != nil {
		t.Fatal(err)
	}
	for _, call := range turn.Calls() {
		found = append(found, call.Name+call.Arguments)
	}
	return found
}

func TestACallIsNeverDoubled(t *testing.T) {
	const (
		tea     = `{"q":"tea"}`
		first   = `"index":0,"id":"a",`
		whole   = `{"id":"a","function":{"name":"f","arguments":"{\"q\":\"tea\"}"}}`
		ollama  = `{"function":{"name":"f","arguments":{"q":"tea"}}}`
		ollamaA = `{"id":"a","function":{"index":0,"name":"f","arguments":{"q":"tea"}}}`
		ollamaB = `{"id":"b","function":{"index":1,"name":"f","arguments":{"q":"tea"}}}`
	)
	call := callDelta(first, "f", tea)
	restated := func(choice string) string {
		return sseOf(`{"choices":[{` + choice + `,"finish_reason":"tool_calls"}]}`)
	}
	lines := func(first, last string) string {
		return `{"message":` + calls(first) + `,"done":false}` + "\n" + `{"message":` + calls(last) + `,"done":true}`
	}
	once := []string{"f" + tea}
	twice := []string{"f" + tea, "f" + tea}
	for name, c := range map[string]struct {
		events string
		want   []string
	}{
		"the arguments again":         {chatOf(call, callDelta(`"index":0,`, "", tea)), once},
		"again, spelled otherwise":    {chatOf(call, callDelta(`"index":0,`, "", `{"q": "tea"}`)), once},
		"all of it again":             {chatOf(call, call), once},
		"again without its id":        {chatOf(call, callDelta(`"index":0,`, "f", tea)), once},
		"again under a new index":     {chatOf(call, callDelta(`"index":1,"id":"a",`, "f", tea)), once},
		"a new index and no id":       {chatOf(call, callDelta(`"index":1,`, "f", tea)), once},
		"a new index and no name":     {chatOf(call, callDelta(`"index":1,`, "", tea)), once},
		"one index and never an id":   {chatOf(callDelta(`"index":0,`, "f", tea), callDelta(`"index":0,`, "f", tea)), once},
		"a last fragment with a name": {chatOf(callDelta("", "f", tea), callDelta("", "f", "")), once},
		"braces first":                {chatOf(callDelta(first, "f", "{}"), callDelta(`"index":0,`, "", tea)), once},
		"braces first, with names":    {chatOf(callDelta(first, "f", "{}"), call), once},
		"braces last":                 {chatOf(call, callDelta(`"index":0,`, "", "{}")), once},
		"numbered fragments":          {chatOf(callDelta(first, "f", `{"q":`), callDelta(`"index":1,"id":"a",`, "", `"tea"}`)), once},
		"in a last message":           {chatChunks(call) + restated(`"message":`+calls(whole)), once},
		"there under a new id":        {chatChunks(callDelta(`"index":0,"id":"z",`, "f", tea)) + restated(`"message":`+calls(whole)), once},
		"only in a last message":      {chatChunks(`{"role":"assistant"}`) + restated(`"delta":{},"message":`+calls(whole)), once},
		"whole only there":            {chatChunks(callDelta(first, "f", `{"q"`)) + restated(`"message":`+calls(whole)), once},
		"the old form":                {chatOf(`{"function_call":{"name":"f","arguments":"{\"q\""}}`, `{"function_call":{"arguments":"{\"q\":\"tea\"}"}}`), once},
		"ollama, with ids":            {lines(ollamaA, ollamaA), once},
		"ollama, with none":           {lines(ollama, ollama), once},

		"two ids":              {chatOf(call, callDelta(`"index":1,"id":"b",`, "f", tea)), twice},
		"two ids at one index": {chatOf(call, callDelta(`"index":0,"id":"b",`, "f", tea)), twice},
		"two indexes":          {chatOf(callDelta(`"index":0,`, "f", tea), callDelta(`"index":1,`, "f", tea)), twice},
		"ollama, two ids":      {lines(ollamaA, ollamaB), twice},
		"ollama, two restated": {lines(ollama+","+ollama, ollama+","+ollama), twice},
		"one id for all":       {chatOf(call, callDelta(`"index":1,"id":"a",`, "f", "{}")), []string{"f" + tea, "f{}"}},
		"one index for all": {
			chatOf(callDelta(`"index":0,`, "f", tea), callDelta(`"index":0,`, "f", ""), callDelta(`"index":0,`, "", `{"q":1}`)),
			[]string{"f" + tea, `f{"q":1}`},
		},
		"the model's own mistake": {chatOf(call, callDelta(`"index":0,`, "", `{"q":1}`)), []string{"f" + tea + `{"q":1}`}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := callsIn(t, c.events, nil); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// fragmentsOf cuts a text after each byte whose bit is set.
func fragmentsOf(text string, cuts uint64) (fragments []string) {
	start := 0
	for i := range len(text) {
		if cuts>>i&1 == 1 || i == len(text)-1 {
			fragments = append(fragments, text[start:i+1])
			start = i + 1
		}
	}
	return fragments
}

// habits are the ways in which servers send the fragments of arguments.
var habits = map[string]func(fragments []string) []string{
	"honest":     func(f []string) []string { return f },
	"then whole": func(f []string) []string { return append(slices.Clone(f), strings.Join(f, "")) },
	"twice":      func(f []string) []string { return slices.Concat(f, f) },
	"cumulative": func(f []string) (sums []string) {
		for i := range f {
			sums = append(sums, strings.Join(f[:i+1], ""))
		}
		return sums
	},
}

func TestArgumentsSurviveAnySplit(t *testing.T) {
	check := func(arguments string, cuts uint64) {
		for habit, send := range habits {
			for _, repeatedName := range []string{"", "f"} {
				// Two calls with equal arguments, which must stay two.
				var deltas []string
				for i := range 2 {
					deltas = append(deltas, callDelta(fmt.Sprintf(`"index":%d,"id":"c%d",`, i, i), "f", ""))
					for _, fragment := range send(fragmentsOf(arguments, cuts)) {
						deltas = append(deltas, callDelta(fmt.Sprintf(`"index":%d,`, i), repeatedName, fragment))
					}
				}
				if got := callsIn(t, chatOf(deltas...), nil); !slices.Equal(got, []string{"f" + arguments, "f" + arguments}) {
					t.Fatalf("%s, %q, name %q: got %q", habit, fragmentsOf(arguments, cuts), repeatedName, got)
				}
			}
		}
	}
	const nested = `{"":{"":1}}`
	for cuts := range uint64(1) << (len(nested) - 1) {
		check(nested, cuts)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, arguments := range []string{`{}`, `{"a":{"a":{"a":1}}}`, `{"a":[{"a":[{}]},{"a":[]}]}`, `{"s":"{\"s\":\"{}{}\"}"}`, `{ "a": "aaaa" }`} {
		for range 100 {
			check(arguments, random.Uint64()&random.Uint64())
		}
	}
}

func TestCutArgumentsAreNotTakenForARepeat(t *testing.T) {
	events := chatChunks(callDelta(`"index":0,`, "f", `{"a":`), callDelta(`"index":0,`, "", `{"a":1}`))
	want := []string{`f{"a":{"a":1}`}
	if got := callsIn(t, events, stream.ErrCut); !slices.Equal(got, want) {
		t.Errorf("cut: got %q", got)
	}
	if got := callsIn(t, events+sseOf(`{"choices":[{"delta":{},"finish_reason":"length"}]}`), nil); !slices.Equal(got, want) {
		t.Errorf("at the limit: got %q", got)
	}
}

func TestAFinishReasonEndsAnAnswer(t *testing.T) {
	text := chatChunks(`{"content":"Hello."}`)
	finished := text + sseOf(`{"choices":[{"delta":{},"message":{"content":"Hello."},"finish_reason":"stop"}]}`, `{"choices":[],"usage":{"prompt_tokens":3}}`)
	response, _, err := readResponse("", strings.NewReader(finished), nil)
	if err != nil {
		t.Fatal(err)
	}
	sameJSON(t, `{"usage":{"prompt_tokens":3},"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"Hello."}}]}`, response)

	for name, r := range map[string]io.Reader{
		"no reason":        strings.NewReader(text),
		"another choice's": strings.NewReader(text + sseOf(`{"choices":[{"index":1,"delta":{},"finish_reason":"stop"}]}`)),
		"a read error":     io.MultiReader(strings.NewReader(finished), iotest.ErrReader(io.ErrClosedPipe)),
	} {
		if _, _, err := readResponse("", r, nil); !errors.Is(err, stream.ErrCut) {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestFreeTextIsNeverDoubled(t *testing.T) {
	named := func(input string) string {
		return calls(`{"index":0,"id":"a","type":"custom","custom":{"name":"f","input":"` + input + `"}}`)
	}
	bare := func(input string) string { return calls(`{"index":0,"custom":{"input":"` + input + `"}}`) }
	for name, c := range map[string]struct{ events, want string }{
		"whole, twice":         {chatOf(named("ls -l"), named("ls -l")), "ls -l"},
		"whole at the end":     {chatOf(named(""), bare("ls"), bare(" -l"), named("ls -l")), "ls -l"},
		"in fragments, twice":  {chatOf(named(""), bare("ls"), bare(" -l"), named(""), bare("ls"), bare(" -l")), "ls -l"},
		"an echo of its own":   {chatOf(named(""), bare("ha"), bare("ha")), "haha"},
		"named at every piece": {chatOf(named("*"), named("*"), named("* Begin")), "*** Begin"},
	} {
		if got := callsIn(t, c.events, nil); !slices.Equal(got, []string{"f" + c.want}) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
