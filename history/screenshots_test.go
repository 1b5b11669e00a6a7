package history_test

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/media/mediatest"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/provider"
)

const oldScreenshot = "An old screenshot is left out"

func screenshot() canonical.Block {
	return canonical.Attachment("image/png", mediatest.Bytes(mediatest.PNG(2, 2)))
}

func TestOldScreenshotsGoInSteps(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("task", screenshot()))
	opts := history.ExportOptions{Model: "claude-sonnet-4-5", KeepScreenshots: 3, Budget: 28_000, Tools: []canonical.Tool{{Name: "f"}}}
	var leftOut []int
	for i := range 60 {
		req := export(t, c, provider.Anthropic, opts)
		gone := bytes.Count(req.Body, []byte(oldScreenshot))
		kept := bytes.Count(req.Body, []byte(`"type":"image"`)) - 1
		if kept+gone != i || kept < min(i, 3) || kept > 3+8 {
			t.Fatalf("of %d screenshots, %d are sent and %d left out", i, kept, gone)
		}
		reported := slices.DeleteFunc(req.Report, func(c provider.Change) bool { return c.Kind != provider.ChangeWindow })
		equal(t, len(reported), gone)
		leftOut = append(leftOut, gone)

		claude := httptest.NewRecorder()
		signer(claude, httptest.NewRequestWithContext(background, "POST", "/", bytes.NewReader(req.Body)))
		seq := must(c.AppendResponse(background, req, claude.Body)).Seq
		equal(t, string(export(t, c, provider.Anthropic, history.ExportOptions{Repeat: seq}).Body), string(req.Body))
		say(c, canonical.Result("toolu_1", "clicked", screenshot()))
	}
	equal(t, len(slices.Compact(leftOut)), 8)
	for _, f := range provider.Formats() {
		expect(t, export(t, c, f, history.ExportOptions{KeepScreenshots: 3}).Body, oldScreenshot)
	}
}

func TestScreenshotsOfComputerCalls(t *testing.T) {
	var items []string
	for i := range 20 {
		items = append(items,
			fmt.Sprintf(`{"type":"computer_call","id":"cu_%d","call_id":"c%[1]d","action":{"type":"wait"},"pending_safety_checks":[],"status":"completed"}`, i),
			fmt.Sprintf(`{"type":"computer_call_output","call_id":"c%d","output":{"type":"computer_screenshot","image_url":"https://example.com/%[1]d.png"}}`, i))
	}
	c := withItems(inMemory(t), items...)
	for _, f := range []provider.Format{provider.OpenAIResponses, provider.Anthropic} {
		expect(t, export(t, c, f, history.ExportOptions{KeepScreenshots: 2}).Body, oldScreenshot, "!/0.png", "!/9.png", "/18.png", "/19.png")
	}
}

func TestAScreenshotIsSentAtLeastOnce(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("task"), calling(slices.Repeat([]string{"a"}, 20)...))
	say(c, slices.Repeat([]canonical.Turn{canonical.Result("a", "", screenshot())}, 20)...)
	expect(t, export(t, c, provider.Anthropic, history.ExportOptions{KeepScreenshots: 1}).Body, "!"+oldScreenshot)
}

func TestWhatVersion1CannotRepeatFailsAtExport(t *testing.T) {
	c := over(t, ofVersion(1)).Conversation("c")
	say(c, chatOf("a", "b", "c")...)
	for _, opts := range []history.ExportOptions{{KeepScreenshots: 1}, {Summarize: &history.SummaryOptions{}}} {
		_ = failsAs[*schema.VersionError](t, errOf(c.Export(background, provider.OpenAIChat, opts)))
	}
}
