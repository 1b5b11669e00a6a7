package migrations_test

import (
	"path/filepath"
	"strings"
	"testing"
)

const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR"

// dataExport returns the names and the contents of the files in an export of ChatGPT, which alternate.
func dataExport() []string {
	pointer := func(id string) string {
		return `{"content_type":"image_asset_pointer","asset_pointer":"sediment://` + id + `"}`
	}
	parts := strings.Join([]string{pointer("file_1"), pointer("file-2"), pointer("file-"), `"a"`}, ",")
	return []string{
		"chat.html", "<html>",
		"conversations-000.json", chatGPTChat(1, chatGPTNode(1, 0, "user", `"content":{"content_type":"multimodal_text","parts":[`+parts+`]}`)),
		"file_1.dat", png,
		"dalle-generations/file-2-boat.png", png,
		"file-0123456789abcdefABCDEF-upload.json", chat("an upload"),
		"shared_conversations.json", `[{"id":"1","conversation_id":"c","title":"T"}]`,
		"user.json", `{"id":"u"}`,
	}
}

func TestDataExport(t *testing.T) {
	files := dataExport()
	unpacked := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		write(t, filepath.Join(unpacked, files[i]), files[i+1])
	}
	for name, path := range map[string]string{
		"zip":             write(t, filepath.Join(t.TempDir(), "export.zip"), zipOf(t, files...)),
		"unpacked":        unpacked,
		"only list named": filepath.Join(unpacked, "conversations-000.json"),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory()
			summary, _ := migrate(t, h, path)
			same(t, 1, summary.Conversations)
			same(t, "c [u: <image/png> <image/png> [Attachment not in the export: file-] a]", sketch(load(t, h, "c")))
		})
	}
}

func TestOtherHistoriesBesideADataExport(t *testing.T) {
	checkCases(t, []readCase{{
		name: "are read",
		text: zipOf(t, "conversations.json", chatGPTChat(1, chatGPTSays(1, 0, "user", "a")), "file_2.json", chat("b"), "projects/p/s.jsonl", claudeUser("1", "", "c", "")),
		want: []string{"c [u: a]", "[u: b]", "s [u: c]"},
	}})
}

func TestAttachmentOverTheLimit(t *testing.T) {
	files := dataExport()
	files[5] = strings.Repeat("x", 33<<20)
	o := read(zipOf(t, files...), "")
	if len(o.warnings) != 1 || !strings.Contains(o.warnings[0], `the attachment "file_1" is left out: too large`) {
		t.Errorf("got %q", o.warnings)
	}
	same(t, "[Attachment not in the export: file_1]", o.conversations[0].Turns[0].Blocks[0].Text)
}

func TestAnAppsOwnConversationsAreNoDataExport(t *testing.T) {
	checkCases(t, []readCase{{name: "nothing is skipped", text: zipOf(t, "conversations.json", chat("a"), "projects/p.json", chat("b")), want: []string{"[u: a]", "[u: b]"}}})
}

// ChatGPT leaves a file out of later exports once it has expired.
func TestAttachmentThatALaterExportLacks(t *testing.T) {
	files, h := dataExport(), newHistory()
	migrate(t, h, write(t, filepath.Join(t.TempDir(), "first.zip"), zipOf(t, files...)))
	before := sketch(load(t, h, "c"))
	_, stored := migrate(t, h, write(t, filepath.Join(t.TempDir(), "later.zip"), zipOf(t, files[:4]...)))
	same(t, 0, added(stored))
	same(t, before, sketch(load(t, h, "c")))
}
