package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

// ask types a line, and fails unless the screen shows want before the next prompt.
func (term *terminal) ask(line, want string) {
	term.t.Helper()
	term.reply("", line)
	if shown := term.expect("\n> "); !strings.Contains(shown, want) {
		term.t.Fatalf("the screen shows %.500q, not %q", shown, want)
	}
}

func startWith(t *testing.T, dir string, model func(modeltest.Request) modeltest.Reply) *terminal {
	term := start(t, dir, modeltest.NewServer(t, model).URL)
	term.expect("> ")
	return term
}

func TestTheWorkGoesOnIfASummaryFails(t *testing.T) {
	term := startWith(t, t.TempDir(), func(r modeltest.Request) modeltest.Reply {
		if strings.HasPrefix(r.Last().Text(), "Write a summary") {
			return modeltest.Reply{Text: " "}
		}
		return modeltest.Reply{Text: "Yes."}
	})
	term.ask(strings.Repeat("word ", 5000), "Yes.")
	term.ask("And?", "the answer is no summary: it has no text)\n\n[text] Yes.")
}

func TestARefusalThatRepeatsEnds(t *testing.T) {
	term := startWith(t, t.TempDir(), func(r modeltest.Request) modeltest.Reply {
		if r.Last().Text() == "Why?" {
			return modeltest.Reply{Refusal: "prompt is too long"}
		}
		return modeltest.Reply{Text: "Yes."}
	})
	for range 3 {
		term.ask(strings.Repeat("word ", 300), "Yes.")
	}
	term.ask("Why?", "cannot be avoided")
}

func TestARefusalInAStreamIsAvoided(t *testing.T) {
	term := startWith(t, t.TempDir(), func(r modeltest.Request) modeltest.Reply {
		if len(r.Turns) > 2 && len(r.Body) > 5000 {
			return modeltest.Reply{Refusal: "prompt is too long", Late: true}
		}
		return modeltest.Reply{Text: "Yes, from " + r.Model}
	})
	term.ask(strings.Repeat("word ", 1000), "Yes")
	term.ask("And?", "Yes, from claude")
}

func TestAnAnswerThatStopsEarlyIsLeftToTheUser(t *testing.T) {
	term := startWith(t, t.TempDir(), func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == canonical.RoleAssistant {
			return modeltest.Reply{Overloaded: true}
		}
		return modeltest.Reply{Text: "Well,", Stop: r.Last().Text()}
	})
	term.ask("max_tokens", "(length)")
	term.ask("pause_turn", "(paused)")
}

func TestALongLineIsRead(t *testing.T) {
	term := startWith(t, t.TempDir(), func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "Yes."} })
	term.ask(strings.Repeat("word ", 14_000), "Yes.")
}

// reading is a model that reads notes before it gives the answer for that request.
func reading(arguments string, answer func(modeltest.Request) string) func(modeltest.Request) modeltest.Reply {
	return func(r modeltest.Request) modeltest.Reply {
		if r.Last().Blocks[0].Kind == canonical.KindResult {
			return modeltest.Reply{Text: answer(r)}
		}
		return modeltest.Reply{Text: "Let me look.", Calls: []canonical.Block{canonical.Call("a", "read", arguments)}}
	}
}

func TestACommitKeepsItsSchemaAfterACall(t *testing.T) {
	term := startWith(t, t.TempDir(), reading(read, func(r modeltest.Request) string { return string(r.Body) }))
	term.reply("", "/commit")
	term.expect("[y/n] ")
	term.ask("n", "json_schema")
}

func TestOutputThatIsLargerThanTheWindowIsCut(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "notes"), []byte(strings.Repeat("word ", 1<<20)), 0o600))
	term := startWith(t, dir, reading(read, func(r modeltest.Request) string { return r.Last().Blocks[0].Output() }))
	term.reply("", task)
	term.expect("[y/n] ")
	term.ask("y", "more bytes cut")
}

func TestACallWithNoArgumentsReachesItsTool(t *testing.T) {
	model := reading("", func(r modeltest.Request) string { return r.Last().Blocks[0].Output() })
	term := startWith(t, t.TempDir(), func(r modeltest.Request) modeltest.Reply {
		reply := model(r)
		reply.Overloaded = r.Format == provider.Anthropic
		return reply
	})
	term.reply("", task)
	term.expect("[y/n] ")
	term.ask("y", "path") // the tool says what is missing
}
