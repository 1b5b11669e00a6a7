package migrations_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/provider"
)

// appSamples are the files of testdata/sources. They have the markers of [indexEntry], but not in the order of the file.
var appSamples = []struct{ file, source, said, failed string }{
	{"chatgpt-conversations.json", "chatgpt", "TXT_profile TXT_style TXT_ask TXT_answer TXT_thanks", ""},
	{"claude-ai-conversations.json", "claude-ai", "TXT_ask TXT_file TXT_answer TXT_thanks", ""},
	{"langchain-js-content-blocks.json", "langchain", "TXT_ask TXT_wait TXT_thanks", ""},
	{"messages.csv", "table", "TXT_ask TXT_answer", ""},
	{"open-webui-export.json", "open-webui", "TXT_ask TXT_answer TXT_thanks", ""},
	{"openai-agents-rows.json", "agents-sdk", "TXT_ask TXT_answer TXT_thanks", ""},
	{"opencode-export.json", "opencode", "TXT_ask TXT_answer", ""},
	{"pydantic-ai-messages.json", "pydantic-ai", "TXT_sys TXT_ask TXT_answer", "ARG_south"},
	{"roo-api_conversation_history.json", "roo", "TXT_ask TXT_answer TXT_thanks", ""},
	{"sharegpt-hermes.jsonl", "sharegpt", "TXT_sys TXT_ask TXT_answer", ""},
	{"sharegpt.json", "sharegpt", "TXT_sys TXT_ask TXT_answer", ""},
	{"vercel-model-messages.json", "ai-sdk", "TXT_ask TXT_answer TXT_thanks", "ARG_south"},
	{"vercel-ui-messages.json", "ai-sdk", "TXT_ask TXT_answer TXT_thanks", "ARG_south"},
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAppSamples(t *testing.T) {
	for _, s := range appSamples {
		t.Run(s.file, func(t *testing.T) {
			h, path := newHistory(), filepath.Join("../testdata/sources", s.file)
			_, stored := migrate(t, h, path)
			same(t, 1, len(stored))
			same(t, s.source, load(t, h, stored[0].ID).Source)
			_, again := migrate(t, h, path)
			same(t, 0, added(again))

			text := readFile(t, path)
			answers := map[string]string{}
			for _, call := range markers(text, "ARG") {
				answers[call] = "RES" + strings.TrimPrefix(call, "ARG")
			}
			for _, target := range provider.Formats() {
				body := export(t, h, stored[0].ID, target)
				got := heard{answers: map[string]string{}}
				got.add(t, target, body)
				same(t, answers, got.answers)
				same(t, "", strings.Join(slices.Concat(markers(body, "GONE"), markers(got.text, "THK")), " "))
				if target == provider.Anthropic {
					same(t, s.said, strings.Join(markers(body, "TXT"), " "))
					same(t, s.failed, strings.Join(got.failed, " "))
				}
			}
			for name, saved := range map[string]outcome{
				"named": read(text, s.source),
				"gzip":  read(zipped("\uFEFF"+text), ""),
				"zip":   read(zipOf(t, s.file, text), ""),
			} {
				t.Run(name, func(t *testing.T) { same(t, read(text, "").conversations, saved.conversations) })
			}
		})
	}
}

func TestFormatsWithNoReaderAreNamed(t *testing.T) {
	for file, name := range map[string]string{
		"cursor-agent.jsonl": "Cursor", "librechat-export.json": "LibreChat", "otel-input-messages.json": "OpenTelemetry", "qwen-code.jsonl": "Qwen Code",
	} {
		for _, from := range append(migrations.Sources(), "") {
			h := newHistory()
			_, err := migrations.Migrate(t.Context(), h, []string{filepath.Join("../testdata/unread", file)}, migrations.Options{From: from})
			if err == nil || from == "" && !strings.Contains(err.Error(), name) {
				t.Errorf("%s as %q: got %v", file, from, err)
			}
			if page, err := h.List(t.Context(), history.ListOptions{}); err != nil || len(page.Conversations) > 0 {
				t.Errorf("%s as %q: something was stored: %v", file, from, err)
			}
		}
	}
}
