package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/internal/server"
	"github.com/histstore/histstore/provider"
)

// checkStream holds a stream's events to its last response.
func (w world) checkStream(r reply) {
	w.Helper()
	var added, done []item
	pieces := map[string]string{}
	for i, e := range r.events {
		w.equal(e.Sequence, i)
		switch e.Type {
		case "response.output_item.added":
			w.equal(e.OutputIndex, len(added))
			added = append(added, e.Item)
		case "response.output_item.done":
			w.equal(e.Item.ID, added[e.OutputIndex].ID)
			w.equal(e.Item.CallID, added[e.OutputIndex].CallID)
			w.equal(e.Item.Type, added[e.OutputIndex].Type)
			done = append(done, e.Item)
		}
		pieces[e.ItemID] += e.Delta
	}
	w.equal(r.events[0].Type, "response.created")
	w.equal(r.events[len(r.events)-1].Type, "response."+r.Status)
	w.equal(len(added), len(r.Output))
	for i, it := range r.Output {
		w.equal(done[i].raw, it.raw)
		text := it.Input
		for _, part := range append(it.Content, it.Summary...) {
			text += part.Text
		}
		if it.Type == "function_call" {
			text = it.Arguments.(string)
		}
		w.equal(pieces[it.ID], text)
	}
}

func TestALoopMovesBetweenAnyTwoFormats(t *testing.T) {
	for _, stream := range []bool{false, true} {
		for from, first := range modelOf {
			t.Run(fmt.Sprint(from, " stream ", stream), func(t *testing.T) {
				w := newWorld(t, forecaster)
				asked := w.ask(first, `"stream":%t,"tools":%s,"input":"The weather?"`, stream, weatherTool)
				w.equal(brief(asked.Output), []string{"reasoning Look it up.", "assistant One moment.", `function_call {"city":"Oslo"}`})
				w.equal(w.sent().Stream, stream)
				if stream {
					w.checkStream(asked)
				}
				for to, second := range modelOf {
					result := output(asked.call().CallID, "rain")
					r := w.ask(second, `"stream":%t,"tools":%s,"previous_response_id":%q,"input":[%s]`, stream, weatherTool, asked.ID, result)
					w.equal(brief(r.Output), []string{"assistant re rain"})
					w.equal(w.sent().Format, to)
					w.lacks(r.header.Get("Histstore-Repairs"), "unanswered-call", "orphan-result")
					if from == provider.Anthropic && to != provider.Bedrock {
						w.equal(strings.Contains(string(w.sent().Body), signature), to == from)
					}
				}
			})
		}
	}
}

func TestARetrievedResponseIsTheOneThatWasSent(t *testing.T) {
	for _, model := range []string{claude, gpt} {
		w := newWorld(t, forecaster)
		made := w.ask(model, `"input":"The weather?","instructions":"Be brief.","tools":%s,"tool_choice":"required",
			"temperature":0.5,"max_output_tokens":900,"metadata":{"k":"v"},"truncation":"auto"`, weatherTool)
		w.contains(made.body, `"temperature":0.5`, `"max_output_tokens":900`, `"tool_choice":"required"`, `"metadata":{"k":"v"}`, `"truncation":"auto"`,
			`"instructions":"Be brief."`, `"tools":`+weatherTool, `"input_tokens":12`, `"total_tokens":17`, `"status":"completed"`)
		w.contains(string(w.sent().Body), "900", "Be brief.", `"tool_choice"`)
		w.equal(w.replica().ok("GET", "/v1/responses/"+made.ID, "").body, made.body)
	}
}

func TestNothingCarriesOverButTheHistory(t *testing.T) {
	w := newWorld(t, forecaster)
	first := w.ask(claude, `"input":"a","instructions":"Be brief.","temperature":0.25,"tools":%s`, weatherTool)
	second := w.ask(claude, `"input":"b","previous_response_id":%q`, first.ID)
	w.equal(w.sentTexts(), []string{"a", "re a", "b"})
	w.lacks(string(w.sent().Body), "temperature", "weather", "previous_response_id")
	w.equal(second.Previous, first.ID)
}

func TestInstructionsGoBeforeSystemMessages(t *testing.T) {
	const input = `[{"role":"developer","content":"Use Norwegian."},{"role":"user","content":"a"}]`
	w := newWorld(t, forecaster)
	first := w.ask(claude, `"instructions":"One.","input":%s`, input)
	w.equal(w.sentTexts(), []string{"One.\n\nUse Norwegian.", "a"})
	w.equal(*first.Instructions, "One.")
	w.ask(claude, `"instructions":"Two.","input":"b","previous_response_id":%q`, first.ID)
	w.equal(w.sentTexts()[0], "Two.\n\nUse Norwegian.")

	w.ask(claude, `"instructions":"One.","conversation":"c","input":%s`, input)
	w.equal(w.sentTexts()[0], "One.\n\nUse Norwegian.")
	w.ask(claude, `"conversation":"c","input":"b"`)
	w.equal(w.sentTexts()[0], "Use Norwegian.")
}

func TestAChainStoresEachTurnOnce(t *testing.T) {
	w := newWorld(t, forecaster)
	last := w.ask(claude, `"input":"0"`)
	for i := 1; i < 20; i++ {
		last = w.ask(claude, `"input":"%d","previous_response_id":%q`, i, last.ID)
	}
	w.equal(len(w.sentTexts()), 39)
	w.equal(len(w.conversations()), 1)
	w.equal(w.conversations()[0].Turns, 40)
}

func TestTwoAnswersToOneResponseAreBranches(t *testing.T) {
	hold := make(chan struct{})
	w := newWorld(t, inTurn(modeltest.Reply{Text: "root"}, modeltest.Reply{Text: "slow", Hold: hold}))
	root := w.ask(claude, `"input":"a"`)
	rest := w.beginStream(t.Context(), fmt.Sprintf(`"input":"left","previous_response_id":%q`, root.ID))
	right := w.ask(claude, `"input":"right","previous_response_id":%q`, root.ID)
	close(hold)
	left := rest()
	w.ask(claude, `"input":"on","previous_response_id":%q`, right.ID)
	w.equal(w.sentTexts(), []string{"a", "root", "right", "re right", "on"})
	last := w.ask(claude, `"input":"on","previous_response_id":%q`, left.ID)
	w.equal(w.sentTexts(), []string{"a", "root", "left", "slow", "on"})
	w.ok("GET", "/v1/responses/"+right.ID, "")

	page := w.ok("GET", "/v1/responses/"+last.ID+"/input_items?limit=3", "")
	w.equal(brief(page.Data), []string{"user on", "assistant slow", "user left"})
	page = w.ok("GET", "/v1/responses/"+last.ID+"/input_items?after="+page.LastID, "")
	w.equal(brief(page.Data), []string{"assistant root", "user a"})
	w.equal(page.HasMore, false)
}

func TestFollowingAConversationsResponseDoesNotAddToIt(t *testing.T) {
	w := newWorld(t, forecaster)
	first := w.ask(claude, `"conversation":"c","input":"The weather?","tools":%s`, weatherTool)
	w.ask(claude, `"previous_response_id":%q,"input":[%s],"tools":%s`, first.ID, output(first.call().CallID, "rain"), weatherTool)
	w.equal(w.sentTexts(), []string{"The weather?", "One moment.", "rain"})
	w.contains(string(w.sent().Body), signature)
	w.equal(len(w.items("c")), 4)
}

func TestDeletingResponses(t *testing.T) {
	w := newWorld(t, forecaster)
	first := w.ask(claude, `"input":"a"`)
	second := w.ask(claude, `"input":"b","previous_response_id":%q`, first.ID)
	w.contains(w.ok("DELETE", "/v1/responses/"+first.ID, "").body, `"deleted":true`)
	w.want(404, w.do("GET", "/v1/responses/"+first.ID, ""))
	w.want(404, w.do("DELETE", "/v1/responses/"+first.ID, ""))
	w.equal(w.want(404, w.try(claude, `"input":"c","previous_response_id":%q`, first.ID)).Error.Code, "previous_response_not_found")
	w.want(404, w.try(claude, `"input":[{"type":"item_reference","id":%q}]`, first.Output[0].ID))

	w.ok("GET", "/v1/responses/"+second.ID, "")
	w.ok("DELETE", "/v1/responses/"+second.ID, "")
	w.equal(len(w.conversations()), 0)
}

func TestStoreFalseLeavesNoTrace(t *testing.T) {
	w := newWorld(t, forecaster)
	r := w.ask(claude, `"input":"a","store":false`)
	w.contains(r.body, `"store":false`)
	w.want(404, w.do("GET", "/v1/responses/"+r.ID, ""))
	w.equal(len(w.conversations()), 0)

	chained := w.ask(claude, `"input":"a"`)
	w.ask(claude, `"input":"a","conversation":"c"`)
	before := w.conversations()
	for _, state := range []string{fmt.Sprintf(`"previous_response_id":%q`, chained.ID), `"conversation":{"id":"c"}`} {
		r = w.ask(claude, `"input":"b","store":false,%s`, state)
		w.equal(w.sentTexts(), []string{"a", "re a", "b"})
		w.want(404, w.do("GET", "/v1/responses/"+r.ID, ""))
	}
	w.equal(w.conversations(), before)
}

func TestAnEchoGetsItsSignatureBack(t *testing.T) {
	ways := map[string]func(item) string{
		"whole": func(it item) string { return it.raw },
		"by reference": func(it item) string {
			if it.Type == "function_call" { // as the AI SDK sends one
				return fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":"weather","arguments":"{ \"city\": \"Oslo\" }"}`, it.CallID)
			}
			return fmt.Sprintf(`{"type":"item_reference","id":%q}`, it.ID)
		},
	}
	ways["not stored"] = ways["whole"]
	models := map[string]func(modeltest.Request) modeltest.Reply{claude: forecaster, gpt: forecaster}
	models[gemini] = func(req modeltest.Request) modeltest.Reply {
		reply := forecaster(req)
		reply.Thinking = "" // so that only the call is signed
		return reply
	}
	for model, answers := range models {
		for way, echo := range ways {
			t.Run(model+" "+way, func(t *testing.T) {
				w := newWorld(t, answers)
				store := way != "not stored"
				first := w.ask(model, `"stream":true,"store":%t,"instructions":"Be brief.","tools":%s,"input":[%s]`, store, weatherTool, user("The weather?"))
				w.checkStream(first)
				w.lacks(first.body, signature)
				input := []string{user("The weather?")}
				for _, it := range first.Output {
					input = append(input, echo(it))
				}
				input = append(input, output(first.call().CallID, "rain"))
				second := w.ask(model, `"store":%t,"instructions":"Be brief.","tools":%s,"input":%s`, store, weatherTool, list(input...))
				w.equal(second.header.Get("Histstore-Repairs"), first.header.Get("Histstore-Repairs"))
				w.equal(w.sentTexts(), []string{"Be brief.", "The weather?", "One moment.", "rain"})
				w.contains(string(w.sent().Body), signature)
				w.lacks(string(w.sent().Body), "histstore1", first.Output[0].ID)
				if store {
					w.equal(len(w.conversations()), 1)
					w.equal(w.conversations()[0].Turns, 4)
				}
			})
		}
	}
}

func TestAnEditedEchoIsTakenAsItIs(t *testing.T) {
	w := newWorld(t, forecaster)
	first := w.ask(claude, `"store":false,"tools":%s,"input":"The weather?"`, weatherTool)
	edited := strings.Replace(first.Output[1].raw, "One moment.", "Wait.", 1)
	input := list(user("The weather?"), first.Output[0].raw, edited, first.Output[2].raw, output(first.Output[2].CallID, "rain"))
	w.ask(gpt, `"store":false,"tools":%s,"input":%s`, weatherTool, input)
	w.equal(w.sentTexts(), []string{"The weather?", "Wait.", "rain"})
	w.lacks(string(w.sent().Body), "histstore1", signature, first.Output[1].ID)
}

func TestAnEchoOfThePreviousResponseIsNotDoubled(t *testing.T) {
	w := newWorld(t, forecaster)
	first := w.ask(claude, `"input":"a"`)
	w.ask(claude, `"previous_response_id":%q,"input":%s`, first.ID, list(first.Output[0].raw, user("b")))
	w.equal(w.sentTexts(), []string{"a", "re a", "b"})
}

func TestARepeatedSystemMessageIsStoredOnce(t *testing.T) {
	w := newWorld(t, forecaster)
	last := w.ask(gpt, `"input":"0"`)
	for _, prompt := range []string{"A", "A", "B", "A"} {
		last = w.ask(gpt, `"previous_response_id":%q,"input":[{"role":"system","content":%q},%s]`, last.ID, prompt, user("q"))
	}
	w.equal(strings.Join(w.sentTexts(), " "), "0 re 0 A q re q q re q B q re q A q")
}

func TestAWholeHistoryIsFiledUnderItsHeader(t *testing.T) {
	w := newWorld(t, forecaster).with("Histstore-Conversation", "agent")
	w.ask(claude, `"store":false,"input":"a"`)
	w.ask(claude, `"store":false,"input":%s`, list(user("a"), `{"role":"assistant","content":"re a"}`, user("b")))
	w.equal(brief(w.items("agent")), []string{"user a", "assistant re a", "user b", "assistant re b"})
	w.equal(w.conversations()[0].Turns, 4)
	w.want(400, w.try(claude, `"conversation":"agent","input":"c"`))
}

func TestCustomToolsAndNamespacesReachAnyFormat(t *testing.T) {
	const tools = `[{"type":"custom","name":"patch"},{"type":"namespace","name":"crm","description":"People.","tools":[{"type":"function","name":"find","parameters":{"type":"object"}}]}]`
	w := newWorld(t, func(req modeltest.Request) modeltest.Reply {
		sent := req.Turns[0].Setup.Tools
		if len(req.Turns) > 1 {
			return modeltest.Reply{Text: "Done."}
		}
		return modeltest.Reply{Text: "Both.", Calls: []canonical.Block{canonical.Call("a", sent[0].Name, `{"input":"*** diff"}`), canonical.Call("b", sent[1].Name, "{}")}}
	})
	r := w.ask(claude, `"stream":true,"tools":%s,"input":"Go"`, tools)
	w.checkStream(r)
	patch, find := r.Output[1], r.Output[2]
	w.equal([]string{patch.Type, patch.Name, patch.Input}, []string{"custom_tool_call", "patch", "*** diff"})
	w.equal([]string{find.Type, find.Namespace, find.Name}, []string{"function_call", "crm", "find"})
	results := list(fmt.Sprintf(`{"type":"custom_tool_call_output","call_id":%q,"output":"applied"}`, patch.CallID), output(find.CallID, "found"))
	w.ask(gpt, `"tools":%s,"previous_response_id":%q,"input":%s`, tools, r.ID, results)
	w.contains(string(w.sent().Body), "custom_tool_call_output", `"namespace":"crm"`, "applied", "found")
}

const searched = `{"id":"resp_9","object":"response","status":"completed","model":"gpt-5","output":[
	{"type":"web_search_call","id":"ws_9","status":"completed","action":{"type":"search","query":"$5 umbrellas"}},
	{"type":"message","id":"msg_9","role":"assistant","phase":"final_answer","status":"completed","content":[
		{"type":"output_text","text":"Here.","annotations":[{"type":"url_citation","url":"https://example.com/","title":"Shop","start_index":0,"end_index":5}]}]},
	{"type":"mcp_approval_request","id":"mcpr_9","name":"buy","server_label":"shop","arguments":"{}"}]}`

func TestHostedToolsOfANativeUpstream(t *testing.T) {
	var sent []byte
	w := newWorld(t, forecaster, rawUpstream(t, provider.OpenAIResponses, func(w http.ResponseWriter, r *http.Request) {
		sent = must(io.ReadAll(r.Body))
		_, _ = io.WriteString(w, searched)
	}))
	const tools = `"tools":[{"type":"web_search"},{"type":"mcp","server_label":"shop","server_url":"https://example.com/mcp"}]`
	r := w.ask(gpt, `"stream":true,"input":"Find one","include":["web_search_call.action.sources"],"service_tier":"flex",%s`, tools)
	w.checkStream(r)
	w.contains(string(sent), `{"type":"web_search"}`, `"store":false`, "web_search_call.action.sources", "reasoning.encrypted_content", "flex")
	w.contains(r.body, `"query":"$5 umbrellas"`, `"phase":"final_answer"`, "url_citation", "response.output_text.annotation.added")

	approval := fmt.Sprintf(`{"type":"mcp_approval_response","approval_request_id":%q,"approve":true}`, r.Output[2].ID)
	w.ask(gpt, `"previous_response_id":%q,"input":[%s],%s`, r.ID, approval, tools)
	w.contains(string(sent), `"id":"ws_9"`, `"approval_request_id":"mcpr_9"`)
}

func TestTextsWithCitationsAreOneMessage(t *testing.T) {
	const answer = `{"type":"message","role":"assistant","stop_reason":"max_tokens","content":[{"type":"text","text":"It is "},{"type":"text","text":""},{"type":"text","text":"wet","citations":[]}]}`
	w := newWorld(t, forecaster, rawUpstream(t, provider.Anthropic, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }))
	r := w.ask(claude, `"stream":true,"input":"a"`)
	w.checkStream(r)
	w.equal(brief(r.Output), []string{"assistant It is wet"})
	w.contains(r.body, `"status":"incomplete"`, `"reason":"max_output_tokens"`)
}

const pixel = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

func TestAttachments(t *testing.T) {
	w := newWorld(t, forecaster)
	image := fmt.Sprintf(`{"type":"input_image","image_url":%q,"detail":"low"}`, pixel)
	file := `{"type":"input_file","filename":"a.txt","file_data":"data:text/plain;base64,aGVsbG8="}`
	w.ask(claude, `"conversation":"c","input":[{"role":"user","content":[{"type":"input_text","text":"See"},%s,%s]}]`, image, file)
	w.contains(string(w.sent().Body), `"media_type":"image/png"`)
	listed := w.items("c")[0]
	w.contains(listed.raw, image, file)
	w.equal(w.ok("GET", "/v1/conversations/c/items/"+listed.ID, "").body, listed.raw+"\n")

	w.ask(gemini, `"input":[{"type":"item_reference","id":%q}]`, listed.ID)
	w.contains(string(w.sent().Body), strings.TrimPrefix(pixel, "data:image/png;base64,"))
}

func TestRepairsAreInAHeaderAndTheLog(t *testing.T) {
	w := newWorld(t, forecaster)
	w.ask(claude, `"conversation":"c","tools":%s,"input":"The SECRET weather?"`, weatherTool)
	r := w.with("Authorization", "Bearer client-token").ask(claude, `"stream":true,"conversation":"c","max_output_tokens":99,"tools":%s,"input":"Never mind \ud83d"`, weatherTool)
	w.equal(r.header.Get("Histstore-Repairs"), "bad-unicode=1, unanswered-call=1")
	w.lacks(fmt.Sprint(w.sent().Header), "client-token")

	w.ok("GET", "/v1/conversations/c", "") // so that the line before is written
	var line struct {
		Route, Repairs, Conversation, Model string
		Status                              int
	}
	check(json.Unmarshal([]byte(strings.Split(w.log.String(), "\n")[1]), &line))
	w.equal(fmt.Sprint(line), "{POST /v1/responses bad-unicode=1, unanswered-call=1 c claude-sonnet-4-5 200}")
	w.lacks(w.log.String(), "SECRET", "client-token", modeltest.Key)
}

func TestAnAnswerIsStoredAsAnyAppWouldStoreIt(t *testing.T) {
	w := newWorld(t, forecaster)
	w.ask(claude, `"conversation":"c","instructions":"Be brief.","tools":%s,"input":"The weather?"`, weatherTool)
	again := must(w.h.Conversation("c").Export(t.Context(), provider.Anthropic, history.ExportOptions{Repeat: 2}))
	w.equal(string(again.Body), string(w.sent().Body))
}

func TestARedactionLeavesResponsesUsable(t *testing.T) {
	w := newWorld(t, forecaster)
	made := w.ask(claude, `"instructions":"Call 5551234567\n first.","metadata":{"phone":"5551234567"},"input":[{"role":"system","content":"A\nB"},%s]`, user("5551234567"))
	gone := w.ask(claude, `"input":"b","previous_response_id":%q`, made.ID)
	w.ok("DELETE", "/v1/responses/"+gone.ID, "")
	must(w.h.Redact(t.Context(), history.RedactOptions{Pattern: regexp.MustCompile(`\d+|deleted`), Replacement: "x"}))

	got := w.ok("GET", "/v1/responses/"+made.ID, "")
	w.equal(*got.Instructions, "Call x\n first.")
	w.equal(got.Metadata, map[string]string{"phone": "x"})
	w.want(404, w.do("GET", "/v1/responses/"+gone.ID, ""))
	w.ask(claude, `"input":"c","previous_response_id":%q`, made.ID)
	w.equal(w.sentTexts()[1:], []string{"x", "re x", "c"})
}

func TestACallWithNoArgumentsGetsAnObject(t *testing.T) {
	w := newWorld(t, inTurn(modeltest.Reply{Calls: []canonical.Block{canonical.Call("a", "now", "")}}))
	r := w.ask(modelOf[provider.OpenAIChat], `"stream":true,"input":"a"`)
	w.checkStream(r)
	w.equal(brief(r.Output), []string{"function_call {}"})
}

func TestAnEchoedImageGoesBackToItsModel(t *testing.T) {
	var sent []byte
	data := strings.TrimPrefix(pixel, "data:image/png;base64,")
	w := newWorld(t, forecaster, rawUpstream(t, provider.Gemini, func(w http.ResponseWriter, r *http.Request) {
		sent = must(io.ReadAll(r.Body))
		_, _ = fmt.Fprintf(w, `{"candidates":[{"content":{"parts":[{"inlineData":{"mimeType":"image/png","data":%q},"thoughtSignature":%q}]},"finishReason":"STOP"}]}`, data, signature)
	}))
	drawn := w.ask(gemini, `"store":false,"stream":true,"input":"Draw"`)
	w.checkStream(drawn)
	w.contains(drawn.Output[0].raw, "image_generation_call", data)
	w.ask(gemini, `"store":false,"input":%s`, list(slices.Concat([]string{user("Draw")}, raws(drawn.Output), []string{user("Bluer")})...))
	w.contains(string(sent), data, signature)
}

func TestTheServersIDsReachNoUpstream(t *testing.T) {
	w := newWorld(t, forecaster)
	id := w.ok("POST", "/v1/conversations", `{"items":%s}`, list(everyKind...)).ID
	var references []string
	for _, it := range w.items(id) {
		references = append(references, fmt.Sprintf(`{"id":%q}`, it.ID))
	}
	for _, input := range [][]string{references, raws(w.items(id))} {
		w.ask(gpt, `"input":%s`, list(input...))
		for _, it := range w.items(id) {
			w.lacks(string(w.sent().Body), it.ID)
		}
	}
}

func TestNullIsUnsaid(t *testing.T) {
	w := newWorld(t, forecaster)
	r := w.ask(gpt, `"input":"a","tool_choice":null,"parallel_tool_calls":null,"tools":null,"store":null,"conversation":null,"metadata":null`)
	w.contains(r.body, `"tool_choice":"auto"`, `"parallel_tool_calls":true`)
	w.lacks(string(w.sent().Body), "null")
}

func TestCacheAndModelsReachTheExport(t *testing.T) {
	for _, configured := range []bool{false, true} {
		w := newWorld(t, forecaster, func(o *server.Options) {
			for i := range o.Upstreams {
				o.Upstreams[i].Cache = configured
			}
			if configured {
				o.Models = provider.Models{claude: {RefusedSettings: []string{"temperature"}}}
			}
		})
		w.ask(claude, `"input":"a","temperature":0.5`)
		w.equal(strings.Contains(string(w.sent().Body), "cache_control"), configured)
		w.equal(strings.Contains(string(w.sent().Body), "temperature"), !configured)
	}
}
