package histeino_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

func (a *app) reported(kind provider.ChangeKind) bool {
	return slices.ContainsFunc(a.report, func(c provider.Change) bool { return c.Kind == kind })
}

func TestBrokenHistory(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.config.Instruction = ""
		must(a.chat.Append(t.Context(),
			canonical.System("Be kind."),
			canonical.Assistant("Welcome."),
			canonical.User("Hi."),
			canonical.Result("nobody", "Orphan output"),
			canonical.Assistant("", canonical.Call("a call/with spaces", "weather", `{"city":`), canonical.Call("unanswered", "weather", `{}`)),
			canonical.User("Never mind."),
			canonical.System("The user is in a hurry."),
			canonical.Assistant("", canonical.Call("silent", "weather", `{}`), canonical.Call("failed", "weather", `{}`)),
			canonical.ErrorResult("failed", "No such city"),
			canonical.Result("silent", ""),
		))
		a.say(t, "Weather?")

		sent := a.sent(t)
		equal(t, sent.Turns[0].Text(), "Be kind.")
		for _, text := range []string{"Welcome.", "Orphan output", "in a hurry", "No such city", "Sun in Rome"} {
			contains(t, sent.Body, text, true)
		}
		for signer, signature := range signatures {
			contains(t, sent.Body, signature, signer == w.format)
		}
		equal(t, a.reported(provider.ChangeOrphanResult), true)
		equal(t, a.reported(provider.ChangeUnansweredCall), true)
		equal(t, lines(a.stored(t)[10:]), afterCalls(oslo, rome, done))
	})
}

func TestSummary(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.say(t, "An old question.")
		must(a.chat.Append(t.Context(), canonical.Summary("They met."), canonical.Assistant("Go on.")))
		a.say(t, "Weather?")

		body := a.sent(t).Body
		contains(t, body, "An old question.", false)
		contains(t, body, "They met.", true)
		for signer, signature := range signatures {
			contains(t, body, signature, signer == w.format)
		}
	})
}

func TestBlocksThatEinoLacksAreReported(t *testing.T) {
	const request = `{"model":"claude-sonnet-4-5","max_tokens":9,"system":"Be brief.","messages":[{"role":"user","content":"Hi."},
		{"role":"assistant","content":[{"type":"redacted_thinking","data":"hidden"},
			{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{"query":"rain"}},
			{"type":"web_search_tool_result","tool_use_id":"srvtoolu_1","content":[]},{"type":"text","text":"No rain."}]}]}`
	a := newApp(t, way{format: provider.Anthropic}, forecaster)
	a.config.ToolsConfig.Tools = nil
	must(a.chat.Append(t.Context(), must(provider.Decode(provider.Anthropic, []byte(request))).Turns...))
	a.say(t, "Thanks.")
	contains(t, a.sent(t).Body, "No rain.", true)
	equal(t, a.reported(provider.ChangeForeignData), true)
	equal(t, a.reported(provider.ChangeReasoning), true)
}

func picture() string {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 40, 40))); err != nil {
		panic(err)
	}
	return base64.StdEncoding.EncodeToString(file.Bytes())
}

func blankPDF() string {
	file := "%PDF-1.4\n"
	table := "xref\n0 4\n0000000000 65535 f \n"
	for i, object := range []string{"/Catalog/Pages 2 0 R", "/Pages/Kids[3 0 R]/Count 1", "/Page/Parent 2 0 R/MediaBox[0 0 99 99]"} {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n<</Type%s>>\nendobj\n", i+1, object)
	}
	file += fmt.Sprintf("%strailer\n<</Size 4/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, len(file))
	return base64.StdEncoding.EncodeToString([]byte(file))
}

func withParts(parts ...schema.MessageInputPart) *schema.Message {
	return &schema.Message{Role: schema.User, UserInputMultiContent: parts}
}

func inline(mimeType, data string) schema.MessagePartCommon {
	return schema.MessagePartCommon{MIMEType: mimeType, Base64Data: &data}
}

func imagePart(common schema.MessagePartCommon) schema.MessageInputPart {
	return schema.MessageInputPart{Type: schema.ChatMessagePartTypeImageURL, Image: &schema.MessageInputImage{MessagePartCommon: common}}
}

func filePart(name, mimeType, data string) schema.MessageInputPart {
	return schema.MessageInputPart{Type: schema.ChatMessagePartTypeFileURL, File: &schema.MessageInputFile{Name: name, MessagePartCommon: inline(mimeType, data)}}
}

func TestAttachments(t *testing.T) {
	pdf := blankPDF()
	notes := base64.StdEncoding.EncodeToString([]byte("Pack a coat"))
	wav := base64.StdEncoding.EncodeToString([]byte("RIFF\x24\x00\x00\x00WAVEfmt "))
	const url = "https://example.com/sky.png"
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		ok(t, a.run(t.Context(), withParts(
			schema.MessageInputPart{Type: schema.ChatMessagePartTypeText, Text: "Look."},
			imagePart(inline("image/png", picture())),
			imagePart(schema.MessagePartCommon{URL: new("data:image/png;base64," + picture())}),
			imagePart(schema.MessagePartCommon{URL: new(url)}),
			filePart("trip.pdf", "application/pdf", pdf),
			filePart("notes.txt", "text/plain", notes),
			schema.MessageInputPart{Type: schema.ChatMessagePartTypeAudioURL, Audio: &schema.MessageInputAudio{MessagePartCommon: inline("audio/wav", wav)}},
		)))
		a.say(t, "Thanks.")

		var stored []canonical.Media
		for _, b := range a.stored(t)[0].Blocks[1:] {
			stored = append(stored, *b.Media)
		}
		equal(t, stored, []canonical.Media{
			{Type: "image/png", Data: picture()}, {Type: "image/png", Data: picture()}, {Type: "image/*", URL: url},
			{Type: "application/pdf", Data: pdf, Name: "trip.pdf"}, {Type: "text/plain", Data: notes, Name: "notes.txt"},
			{Type: "audio/wav", Data: wav},
		})
		body := a.sent(t).Body
		equal(t, bytes.Count(body, []byte(picture())), 2)
		contains(t, body, url, true)
		takesFiles := w.format == provider.Gemini
		contains(t, body, pdf, takesFiles)
		contains(t, body, "An attachment could not be included: trip.pdf", !takesFiles)
		if !bytes.Contains(body, []byte(notes)) {
			contains(t, body, "Pack a coat", true)
		}
	})
}

func TestImageInAResult(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.setTool(must(utils.InferEnhancedTool("weather", "Shows the sky.", func(_ context.Context, p place) (*schema.ToolResult, error) {
			return &schema.ToolResult{Parts: []schema.ToolOutputPart{
				{Type: schema.ToolPartTypeText, Text: "Sun in " + p.City},
				{Type: schema.ToolPartTypeImage, Image: &schema.ToolOutputImage{MessagePartCommon: inline("image/png", picture())}},
			}}, nil
		})))
		a.say(t, "Weather?")
		equal(t, lines(a.stored(t)), afterCalls(oslo, rome, done))
		equal(t, bytes.Count(a.sent(t).Body, []byte(picture())), 2)
	})
}

func TestImageInAnAnswer(t *testing.T) {
	drawn := &schema.Message{Role: schema.Assistant, AssistantGenMultiContent: []schema.MessageOutputPart{{
		Type:  schema.ChatMessagePartTypeImageURL,
		Image: &schema.MessageOutputImage{MessagePartCommon: inline("image/png", picture())},
	}}}
	for _, format := range formats {
		a := newApp(t, way{format: provider.Gemini}, forecaster)
		a.script(drawn)
		a.say(t, "Draw.")
		a.opts.Format = ""
		a.use(way{format: format}, a.server.URL)
		a.say(t, "Thanks.")
		contains(t, a.sent(t).Body, picture(), true)
	}
}

// A stream can sign its text with a last, empty part, whose signature the component puts on the message.
func TestGeminiSignatureOfAWholeMessage(t *testing.T) {
	a := newApp(t, way{format: provider.Gemini}, forecaster)
	answer := schema.AssistantMessage("Yes.", nil)
	answer.Extra = map[string]any{"gemini_thought_signature": []byte("signed by Gemini")}
	a.script(answer)
	a.say(t, "Hi.")
	a.use(a.way, a.server.URL)
	a.say(t, "Thanks.")
	contains(t, a.sent(t).Body, signatures[provider.Gemini], true)
}

func TestRunWithNoMessageAfterAFinalAnswer(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.say(t, "Hi.")
		ok(t, a.run(t.Context()))
		equal(t, lines(a.stored(t)), []string{"user: Hi.", done, done})
	})
}
