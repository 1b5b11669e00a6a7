package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func exportOf(c *history.Conversation, f provider.Format) []byte {
	return must(c.Export(ctx, f, history.ExportOptions{Model: model})).Body
}

func (r *run) export() {
	for _, size := range []struct{ exchanges, rounds int }{{1000, 31}, {10_000, 9}} {
		exchanges := workload(r.scaled(size.exchanges), 1)
		id := conversationID(0)
		db := openSQLite(r.path())
		h := uncached(must(history.Open(r.path())))
		db.commit(newBatch(id, flatten(exchanges, exchange.messages)))
		inParallel(1, exchanges, appendTo(h))
		chat := h.Conversation(id)
		messages := db.load(id)
		checkExports(chat, messages)

		body := toOpenAI(messages)
		ours := func(f provider.Format, atLeast float64) contender {
			return contender{"histstore, to " + string(f), warm(func() { exportOf(chat, f) }), target{atLeast: atLeast}}
		}
		contenders := []contender{
			{name: "SQLite, encoding/json (baseline)", round: warm(func() { toOpenAI(db.load(id)) })},
			{name: "SQLite rows joined, no parsing", round: warm(func() { joinRows(db, id, len(body)) })},
			{name: "OpenAI SDK marshalling, no load", round: warm(func() { throughSDK(messages) })},
			{name: "a copy of the output (limit)", round: warm(func() { sink = bytes.Clone(body) })},
			ours(provider.OpenAIChat, 10),
		}
		for _, f := range provider.Formats() {
			if f != provider.OpenAIChat && f != provider.Anthropic {
				contenders = append(contenders, ours(f, 7))
			}
		}
		contenders = append(contenders, contender{name: "histstore, to openai-chat, cold", round: func() time.Duration {
			runtime.GC() // the second in a row, which frees the memory that exports reuse
			return timed(func() { exportOf(chat, provider.OpenAIChat) })
		}})
		work := fmt.Sprintf("load and export %d exchanges", len(exchanges))
		r.race(work, size.rounds, contenders...)
		r.race(work+" to anthropic", size.rounds,
			contender{name: "SQLite, encoding/json (baseline)", round: warm(func() { toAnthropic(db.load(id)) })}, ours(provider.Anthropic, 10))

		for _, f := range []provider.Format{provider.OpenAIChat, provider.Anthropic} {
			allocs := testing.AllocsPerRun(10, func() { exportOf(chat, f) })
			r.add(row{
				Work: fmt.Sprintf("allocations of an export of %d exchanges", len(exchanges)), Contender: "histstore, to " + string(f),
				Median: allocs, Unit: "allocs", Ratio: allocs / float64(len(messages)), RatioIs: "turns",
			}, target{atMost: 0.1})
		}
		check(db.Close())
		check(h.Close())
	}
}

var sink []byte

func joinRows(db *sqlite, id string, size int) {
	sink = append(make([]byte, 0, size), `{"model":"`+model+`","messages":[`...)
	db.each(id, func(data []byte) { sink = append(append(sink, data...), ',') })
	sink = append(sink[:len(sink)-1], "]}"...)
}

func throughSDK(messages []message) {
	params := openai.ChatCompletionNewParams{Model: model}
	for _, m := range messages {
		out := openai.UserMessage(m.Content)
		switch m.Role {
		case "tool":
			out = openai.ToolMessage(m.Content, m.ToolCallID)
		case "assistant":
			call := m.ToolCalls[0]
			out = openai.AssistantMessage(m.Content)
			out.OfAssistant.ToolCalls = []openai.ChatCompletionMessageToolCallUnionParam{{OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Function.Name, Arguments: call.Function.Arguments},
			}}}
		}
		params.Messages = append(params.Messages, out)
	}
	sink = must(params.MarshalJSON())
}

// checkExports fails unless our exports equal the baseline's. The baseline is given our call ids first.
func checkExports(chat *history.Conversation, messages []message) {
	calls := must(chat.Calls(ctx))
	for f, baseline := range map[provider.Format]func([]message) []byte{provider.OpenAIChat: toOpenAI, provider.Anthropic: toAnthropic} {
		for i, call := range calls {
			messages[3*i+1].ToolCalls[0].ID, messages[3*i+2].ToolCallID = call.Wire[f], call.Wire[f]
		}
		var want, got any
		check(json.Unmarshal(baseline(messages), &want))
		check(json.Unmarshal(exportOf(chat, f), &got))
		if !reflect.DeepEqual(want, got) {
			check(fmt.Errorf("our export to %s is not the baseline's", f))
		}
	}
}

// uncached turns the cache of exports off, so that exporting again does all the work again.
func uncached(h *history.History) *history.History {
	h.SetExportCache(0)
	return h
}
