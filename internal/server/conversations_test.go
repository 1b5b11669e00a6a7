package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/internal/server"
)

func onlyStores(o *server.Options) { o.Upstreams = nil }

func TestAConversationsLife(t *testing.T) {
	w := newWorld(t, forecaster, onlyStores)
	made := w.ok("POST", "/v1/conversations", `{"metadata":{"a":"1","b":"2"},"items":[%s]}`, user("Hi"))
	path := "/v1/conversations/" + made.ID
	w.equal(made.Object, "conversation")
	w.equal(w.ok("GET", "/conversations/"+made.ID, "").body, made.body)
	w.equal(w.ok("POST", path, `{"metadata":{"b":"3"}}`).Metadata, map[string]string{"b": "3"})
	w.equal(brief(w.items(made.ID)), []string{"user Hi"})
	w.equal(w.want(400, w.try(claude, `"input":"a"`)).Error.Code, "no_upstream")

	w.contains(w.ok("DELETE", path, "").body, `"object":"conversation.deleted"`)
	w.want(404, w.do("GET", path, ""))
	w.want(404, w.do("DELETE", path, ""))
	w.want(404, w.do("POST", path+"/items", `{"items":[%s]}`, user("Hi")))

	empty := w.ok("POST", "/v1/conversations", "")
	w.contains(w.ok("GET", "/v1/conversations/"+empty.ID+"/items", "").body, `"data":[]`)
}

func TestOnlyAnAppsOwnIDIsCreatedByItsUse(t *testing.T) {
	w := newWorld(t, forecaster)
	w.ask(claude, `"conversation":"support/42 å","input":"a"`)
	w.equal(len(w.items("support%2F42%20%C3%A5")), 2)
	w.want(404, w.try(claude, `"conversation":"conv_68ab","input":"a"`))
}

var everyKind = []string{
	`{"role":"developer","content":"Be brief."}`,
	user("Hi"),
	`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm."}]}`,
	`{"role":"assistant","content":"One."}`,
	`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Two,"},{"type":"output_text","text":"three."}]}`,
	`{"type":"function_call","call_id":"c1","name":"weather","arguments":"{\"n\":1}"}`,
	`{"type":"function_call","call_id":"c2","name":"weather","arguments":"{\"n\":2}"}`,
	output("c1", "rain"),
	output("c2", "snow"),
	user("Thanks"),
}

var everyKindInBrief = []string{
	"developer Be brief.", "user Hi", "reasoning Hm.", "assistant One.", "assistant Two, three.",
	`function_call {"n":1}`, `function_call {"n":2}`, "function_call_output rain", "function_call_output snow", "user Thanks",
}

func TestItemsComeBackInPages(t *testing.T) {
	w := newWorld(t, forecaster)
	path := "/v1/conversations/" + w.ok("POST", "/v1/conversations", "{}").ID + "/items"
	var want []string
	for range 3 { // more than OpenAI takes at once
		want = append(want, everyKindInBrief...)
	}
	added := w.ok("POST", path, `{"items":%s}`, list(slices.Repeat(everyKind, 3)...))
	w.equal(brief(added.Data), want)
	w.equal([]string{added.Data[5].CallID, added.Data[8].CallID}, []string{"c1", "c2"})
	w.equal(len(w.ok("GET", path, "").Data), 20)
	for _, order := range []string{"asc", "desc"} {
		for limit := 1; limit < 5; limit++ {
			var got []item
			for page := (reply{HasMore: true}); page.HasMore; {
				page = w.ok("GET", fmt.Sprintf("%s?order=%s&limit=%d&after=%s", path, order, limit, page.LastID), "")
				got = append(got, page.Data...)
			}
			w.equal(brief(got), want)
		}
		slices.Reverse(want)
	}
	for _, it := range added.Data {
		w.equal(w.ok("GET", path+"/"+it.ID, "").body, it.raw+"\n")
	}
}

func raws(items []item) (all []string) {
	for _, it := range items {
		all = append(all, it.raw)
	}
	return all
}

func TestDeletingAnItemChangesNoOther(t *testing.T) {
	for _, model := range []string{claude, gpt, gemini} {
		for step := range 7 { // each gives another order of deletion
			w := newWorld(t, forecaster)
			id := w.ok("POST", "/v1/conversations", `{"items":%s}`, list(everyKind...)).ID
			asked := w.ask(model, `"conversation":%q,"tools":%s,"input":"The weather?"`, id, weatherTool)
			w.ask(model, `"conversation":%q,"tools":%s,"input":[%s]`, id, weatherTool, output(asked.call().CallID, "hail"))
			usage := w.conversations()[0].Usage
			for left := w.items(id); len(left) > 0; {
				i := (len(left) - 1) * step / 6
				path := "/v1/conversations/" + id + "/items/" + left[i].ID
				w.equal(w.ok("DELETE", path, "").ID, id)
				w.want(404, w.do("GET", path, ""))
				w.want(404, w.try(model, `"input":[{"type":"item_reference","id":%q}]`, left[i].ID))
				left = slices.Delete(left, i, i+1)
				w.equal(raws(w.items(id)), raws(left))
				w.ask(model, `"conversation":%q,"store":false,"input":"Still valid?"`, id)
			}
			w.equal(w.conversations()[0].Usage, usage)
			w.ask(model, `"conversation":%q,"input":"Anew"`, id)
			w.equal(w.sentTexts(), []string{"Anew"})
		}
	}
}

func TestTextsStayApartWhenWhatPartedThemIsDeleted(t *testing.T) {
	w := newWorld(t, forecaster)
	answer := canonical.Assistant("a", canonical.Call("1", "f", "{}"), canonical.Text("b"), canonical.Call("2", "f", "{}"), canonical.Text("c"))
	must(w.h.Conversation("c").Append(t.Context(), answer))
	items := w.items("c")
	w.ok("DELETE", "/v1/conversations/c/items/"+items[1].ID, "")
	w.equal(raws(w.items("c")), raws(slices.Delete(items, 1, 2)))
}

func TestADeletedItemIsInNoLaterRequest(t *testing.T) {
	w := newWorld(t, forecaster)
	w.ask(claude, `"conversation":"c","input":"secret"`)
	asked := w.ask(claude, `"conversation":"c","tools":%s,"input":"The weather?"`, weatherTool)
	for _, it := range w.items("c")[:2] {
		w.ok("DELETE", "/v1/conversations/c/items/"+it.ID, "")
	}
	result := output(asked.call().CallID, "rain")
	for _, state := range []string{fmt.Sprintf(`"previous_response_id":%q`, asked.ID), `"conversation":"c"`} {
		w.ask(claude, `%s,"tools":%s,"input":[%s]`, state, weatherTool, result)
		w.equal(w.sentTexts(), []string{"The weather?", "One moment.", "rain"})
		w.lacks(string(w.sent().Body), signature) // it was signed over what is gone
	}
}

func TestAConversationThatAnAppStored(t *testing.T) {
	w := newWorld(t, forecaster)
	chat := w.h.Conversation("c")
	done := must(chat.Append(t.Context(), canonical.User("old"), canonical.User("q"), canonical.Assistant("", canonical.Call("raw", "weather", "{}"))))
	summary := canonical.Summary("So far.")
	summary.KeepFrom = 2
	must(chat.Append(t.Context(), canonical.Result(done.Turns[2].Calls()[0].ID, "rain"), summary))
	items := w.items("c")
	w.equal(items[2].CallID, items[3].CallID)

	w.ok("DELETE", "/v1/conversations/c/items/"+items[0].ID, "")
	w.ask(modelOf["openai-chat"], `"conversation":"c","input":"More"`)
	w.equal(w.sentTexts()[1:], []string{"q", "rain", "More"})
	w.contains(w.sentTexts()[0], "So far.")
}

func TestWhatTheAISDKSendsAgainIsStoredOnce(t *testing.T) {
	call := modeltest.Reply{Text: "Wait.", Calls: []canonical.Block{canonical.Call("same", "weather", "{}")}}
	w := newWorld(t, inTurn(call, call))
	input := []string{`{"role":"system","content":"Be brief."}`, user("Go")}
	for _, result := range []string{"rain", "snow"} {
		r := w.ask(claude, `"conversation":"c","tools":%s,"input":%s`, weatherTool, list(input...))
		input = append(input, output(r.call().CallID, result))
	}
	w.ask(claude, `"conversation":"c","tools":%s,"input":%s`, weatherTool, list(input...))
	w.equal(w.sentTexts(), []string{"Be brief.", "Go", "Wait.", "rain", "Wait.", "snow"})

	for range 2 { // a user may well say the same twice
		w.ask(claude, `"conversation":"c","input":%s`, list(input[:2]...))
	}
	w.equal(w.sentTexts()[6:], []string{"re snow", "Go", "re Go", "Go"})
	w.equal(must(w.h.Conversation("c").Info(t.Context())).Turns, 11)
}

func TestIdempotentCreation(t *testing.T) {
	w := newWorld(t, forecaster).with("Idempotency-Key", "k")
	id := w.ok("POST", "/v1/conversations", `{"items":[%s]}`, user("a")).ID
	w.equal(w.ok("POST", "/v1/conversations", `{"items":[%s]}`, user("a")).ID, id)
	other := w.ok("POST", "/v1/conversations", `{"items":%s}`, list(user("a"), user("more"))).ID
	w.ok("DELETE", "/v1/conversations/"+other, "")

	w = w.with("Idempotency-Key", "k2")
	path := "/v1/conversations/" + id + "/items"
	added := w.ok("POST", path, `{"items":[%s]}`, user("b"))
	w.equal(w.ok("POST", path, `{"items":[%s]}`, user("b")).body, added.body)
	w.want(422, w.do("POST", path, `{"items":[%s]}`, user("other")))
	w.equal(brief(w.items(id)), []string{"user a", "user b"})
	w.equal(len(must(w.h.List(t.Context(), history.ListOptions{})).Conversations), 1)
}

func TestAnyInputThatIsSentAgainInALoopIsStoredOnce(t *testing.T) {
	call := modeltest.Reply{Calls: []canonical.Block{canonical.Call("same", "weather", "{}")}, Text: "Wait."}
	w := newWorld(t, inTurn(call, call))
	input := []string{`{"role":"system","content":"S1"}`, `{"role":"system","content":"S2"}`, user("a"), `{"role":"assistant","content":"b"}`, user("c")}
	for _, result := range []string{"rain", "snow"} {
		r := w.ask(gpt, `"conversation":"c","tools":%s,"input":%s`, weatherTool, list(input...))
		input = append(input, output(r.call().CallID, result))
	}
	w.ask(gpt, `"conversation":"c","tools":%s,"input":%s`, weatherTool, list(input...))
	w.equal(w.sentTexts(), []string{"S1", "S2", "a", "b", "c", "Wait.", "rain", "Wait.", "snow"})
}

func TestOnlyTheSameImageIsTakenForARepeat(t *testing.T) {
	showing := func(url string) string {
		return fmt.Sprintf(`{"role":"user","content":[{"type":"input_text","text":"The weather?"},{"type":"input_image","image_url":%q}]}`, url)
	}
	large := func(fill string) string { return "data:image/png;base64," + strings.Repeat(fill, 40_000) }
	images := []string{pixel, large("A"), large("B"), "https://example.com/a.png", "https://example.com/b.png"}
	for _, first := range images {
		for _, second := range images {
			w := newWorld(t, forecaster)
			r := w.ask(gpt, `"conversation":"c","tools":%s,"input":[%s]`, weatherTool, showing(first))
			w.ask(gpt, `"conversation":"c","tools":%s,"input":%s`, weatherTool, list(showing(second), output(r.call().CallID, "rain")))
			w.equal(w.conversations()[0].Turns == 4, first == second)
		}
	}
}

func TestADeletedItemStaysOutOfAConversationThatAHeaderNames(t *testing.T) {
	w := newWorld(t, forecaster)
	first := w.with("Histstore-Conversation", "c").ask(claude, `"input":%s`, list(user("secret"), user("a")))
	w.ok("DELETE", "/v1/conversations/c/items/"+w.items("c")[0].ID, "")
	w.ask(claude, `"previous_response_id":%q,"input":"b"`, first.ID)
	w.equal(w.sentTexts(), []string{"a", "re a", "b"})
	w.equal(len(w.items("c")), 2)
}

func TestAChainIsNoConversationToChange(t *testing.T) {
	w := newWorld(t, forecaster)
	r := w.ask(claude, `"input":"a"`)
	chain := w.conversations()[0].ID
	w.want(400, w.do("DELETE", "/v1/conversations/"+chain+"/items/"+r.Output[0].ID, ""))
	w.want(400, w.try(claude, `"conversation":%q,"input":"b"`, chain))

	r = w.ask(claude, `"conversation":"chain_of_an_app","input":"b"`)
	w.ok("DELETE", "/v1/responses/"+r.ID, "")
	w.equal(len(w.items("chain_of_an_app")), 2)
}

func TestInputThatIsRewoundOrForkedToIsAnItem(t *testing.T) {
	w := newWorld(t, forecaster)
	w.ask(claude, `"conversation":"c","input":"a"`)
	w.ask(claude, `"conversation":"c","input":"b"`)
	chat := w.h.Conversation("c")
	must(chat.Fork(t.Context(), history.ForkOptions{ID: "fork", At: 3}))
	check(chat.Rewind(t.Context(), 3))
	for _, id := range []string{"c", "fork"} {
		w.ask(claude, `"conversation":%q,"input":[]`, id)
		w.equal(w.sentTexts(), []string{"a", "re a", "b"})
	}
}
