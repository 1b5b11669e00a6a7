package migrations_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
)

const (
	csvHead  = "conversation_id,role,content"
	csvCalls = `"[{""id"":""c"",""function"":{""name"":""f"",""arguments"":""{}""}}]"`
)

func TestCSVDialects(t *testing.T) {
	clean := lines(csvHead, "x,user,a", `x,assistant,"b ""c""`, `d"`)
	var cases []readCase
	for name, text := range map[string]string{
		"commas":            clean,
		"semicolons":        strings.ReplaceAll(clean, ",", ";"),
		"tabs":              strings.ReplaceAll(clean, ",", "\t"),
		"pipes":             strings.ReplaceAll(clean, ",", "|"),
		"spaces":            strings.ReplaceAll(clean, ",", ", "),
		"a separator line":  "sep=^\n" + strings.ReplaceAll(clean, ",", "^"),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":  strings.TrimSpace(clean),
		"a title":           "Chats; all; of; February\n\nExported,today,\n" + clean,
		"empty rows":        ",,\n" + strings.Replace(clean, "a\n", "a\n\n,,\n \n", 1) + ",,\n\x1a",
		"empty columns":     lines(",conversation_id,,role,content,", ",x,,user,a,", `,x,,assistant,"b ""c""`, `d",`),
		"names for people":  strings.Replace(clean, csvHead, "Conversation ID, Role ,Text", 1),
		"a repeated header": strings.Replace(clean, "a\n", "a\n\uFEFF"+csvHead+"\n", 1),
		"a row count":       clean + "(2 rows)\n",
	} {
		cases = append(cases, readCase{name: name, text: text, want: []string{"x [u: a | a: b \"c\"\nd]"}})
	}
	checkCases(t, cases)
}

func TestCSVCells(t *testing.T) {
	const head = csvHead + ",tool_calls,tool_call_id"
	checkCases(t, []readCase{{
		name: "nulls", text: lines(head, `x,user,a,NULL,\N`, "x,assistant,NULL,"+csvCalls+",NA", `x,tool,"NULL",,c`),
		want: []string{"x [u: a | a: f#c({}) | t: #c=NULL]"},
	}, {
		name: "NULL may have been said", text: lines(csvHead, "x,user,NULL"),
		want: []string{"x [u: NULL]"}, warnings: []string{"f: line 2: the content NULL is kept as text"},
	}, {
		name: "a quote in a plain cell", text: lines(csvHead, `x,user,a 5" nail`), want: []string{`x [u: a 5" nail]`},
	}, {
		name: "backslashes among tabs", text: lines("role\tcontent", "user\ta\\nb"),
		want: []string{`[u: a\nb]`}, warnings: []string{"f: line 2: backslashes are kept"},
	}, {
		name: "a whole message", text: lines("session_id,message", `x,"{""type"":""human"",""data"":{""content"":""a""}}"`), want: []string{"x [u: a]"},
	}, {
		name: "a whole message beside its role", text: lines("role,message", `user,"{""role"":""user"",""content"":""a""}"`), want: []string{"[u: a]"},
	}, {
		name: "blocks",
		text: lines(csvHead, `x,user,"[{""type"":""fruit""}]"`, `x,assistant,"[{""type"":""thinking"",""thinking"":""hm""},{""type"":""text"",""text"":""A""}]"`),
		want: []string{`x [u: [{"type":"fruit"}] | a: ~hm A]`},
	}, {
		name: "blocks beside a type", text: lines("type,role,content", `message,user,"[{""type"":""text"",""text"":""a""}]"`), want: []string{"[u: a]"},
	}, {
		name: "a tool's list is its text", text: lines(head, `x,tool,"[{""type"":""text"",""text"":""a""}]",,c`),
		want: []string{`x [t: #c=[{"type":"text","text":"a"}]]`},
	}, {
		name: "whole numbers with a point", text: lines(csvHead, "7.0,user,a", "7,user,b"), want: []string{"7 [u: a | u: b]"},
	}, {
		name: "Latin-1", text: lines(csvHead, "x,user,\xe9"), want: []string{"x [u: \xe9]"}, warnings: []string{"f: line 2: some bytes are not UTF-8"},
	}})
}

func TestBadCSV(t *testing.T) {
	const good = csvHead + "\nx,user,\"a\n\nb\"\n\ny,user,c\n" // the next line is the 7th
	checkCases(t, []readCase{
		{name: "a bad role", text: good + "x,narrator,d", want: []string{"y [u: c]"}, failures: []string{`f: line 7: conversation "x": role "narrator"`}},
		{name: "a cell too many", text: good + "x,user,d,", want: []string{"y [u: c]"}, failures: []string{`f: line 7: conversation "x": want 3 cells`}},
		{name: "a row that may be anyone's", text: good + "and so on", failures: []string{"f: line 7: want 3 cells"}},
		{name: "no id", text: good + ",user,d", failures: []string{"f: line 7: the row has no conversation id"}},
		{name: "an open quote", text: good + "x,user,\"d\ny,user,e\n", failures: []string{"f: line 7: a quoted cell is not closed"}},
		{name: "a quote after a backslash", text: good + `x,user,"d \"e\" f"`, failures: []string{"f: line 7: a quoted cell is not closed"}},
		{name: "a rounded id", text: good + "1.23457E+17,user,d", failures: []string{`f: line 7: the "conversation_id" is 1.23457E+17`}},
		{name: "a row above the header", text: "z,user,a\n" + good, failures: []string{"f: line 1: this row is above the header"}},
		{name: "a name twice", text: lines("id,role,content,ID", "1,user,a,2"), failures: []string{`f: line 1: two columns are named "ID"`}},
		{name: "only a header", text: csvHead, failures: []string{"f: the table has a header and no rows"}},
		{name: "no role", text: lines("chat_id,who,text", "1,user,a"), failures: []string{`f: line 1: cannot tell the columns of the table ("chat_id", "who", "text")`}},
		{name: "a message that is text", text: lines("chat_id,who,message", "1,user,a"), failures: []string{"f: line 1: cannot tell the columns"}},
	})
}

func TestWhatIsNoCSV(t *testing.T) {
	var cases []readCase
	for name, text := range map[string]string{
		"prose":               lines("Well, that was that.", "Then, of course, it rained.", "So, we left."),
		"a greeting":          lines("Hello, world", "Goodbye, world", "Thanks, all"),
		"a Markdown table":    lines("| role | content |", "|---|---|", "| user | a |"),
		"CSV inside Markdown": lines("# Format", "```", "role,content", "user,a", "```"),
		"code":                lines("def say(", "    role, content", "):", "    pass"),
		"a cut log":           lines(`a,role,content,b"}`, `{"a":1,"b":2,"c":3,"d":4}`),
	} {
		cases = append(cases, readCase{name: name, text: text, failures: []string{"f: line 1: invalid JSON"}})
	}
	checkCases(t, cases)
}

func TestCSVWithNoHeaderIsStillATable(t *testing.T) {
	for _, err := range migrations.Read(strings.NewReader("1,user,Hi there!\n"), "chats.CSV", migrations.ReadOptions{}) {
		if err == nil || !strings.Contains(err.Error(), "cannot tell the columns") {
			t.Errorf("got %v", err)
		}
	}
}

func TestCSVColumnsAreNeverSent(t *testing.T) {
	turn := only(t, lines("id,role,content,rating,created_at", "7,user,a,5,2026-02-03 09:00:00")).Turns[0]
	same(t, "7", turn.Key)
	same(t, map[string]string{"rating": "5"}, turn.Metadata)
	same(t, time.Date(2026, 2, 3, 9, 0, 0, 0, time.UTC), turn.Time)
	same(t, false, strings.Contains(turn.Wire, "rating"))
}

// endlessLines is a file that never ends.
type endlessLines struct{}

func (endlessLines) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat("and so on, and so forth\n", 100)), nil
}

func TestRunawayCell(t *testing.T) {
	file := io.MultiReader(strings.NewReader(csvHead+"\nx,user,a\nx,user,\""), endlessLines{})
	for _, err := range migrations.Read(file, "f", migrations.ReadOptions{}) {
		if !errors.Is(err, history.ErrTooLarge) || !strings.HasPrefix(err.Error(), "f: line 3:") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzCSV(f *testing.F) {
	f.Add(lines(csvHead+",tool_calls,time", "x,user,a,,13/2/26 9:00", "x,assistant,,"+csvCalls+","))
	f.Add(lines("sep=;", "id;parent_id;role;text", "1;;user;a", "2;1;ai;b", "3;1;ai;c"))
	f.Add(lines("id, session_id, message_data", `1, x, "{""role"":""user"",""content"":""a""}"`))
	f.Fuzz(func(t *testing.T, text string) {
		if o := read(text, ""); len(o.conversations)+len(o.failures) == 0 {
			t.Fatal("neither a conversation nor an error")
		}
	})
}
