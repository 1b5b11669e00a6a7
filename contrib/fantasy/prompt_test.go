package histfantasy_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"testing"

	"charm.land/fantasy"

	"github.com/histstore/histstore/canonical"
	histfantasy "github.com/histstore/histstore/contrib/fantasy"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

func TestRepairsABrokenHistory(t *testing.T) {
	everyTarget(t, func(t *testing.T, to target, ask asker) {
		chat := newChat(t,
			canonical.System("Be brief."),
			canonical.User("Rain?"),
			canonical.Result("nobody", "an orphan"),
			canonical.Assistant("One.", canonical.Text("Two."), canonical.Call("a", "weather", `{"city":`), canonical.Call("", "old tool", "")),
			canonical.User("Never mind."),
			canonical.Assistant("Fine."),
			canonical.System("Use Celsius."),
		)
		server := script(t)
		result := ask.must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), weather(rain)), "Snow?")
		has(t, lastBody(server), "Be brief.", "Rain?", "an orphan", "One.", "Two.", "Never mind.", "Use Celsius.", "Snow?")
		has(t, warnings(result), "orphan-result at turn 3", "unanswered-call at turn 4")
	})
}

func TestKeepsReasoningThatFollowsASummary(t *testing.T) {
	everyTarget(t, func(t *testing.T, to target, ask asker) {
		chat := newChat(t, canonical.User("Long ago."), canonical.Assistant("Yes."), canonical.Summary("We met."))
		server := script(t, to.calling("Oslo"))
		ask.must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), weather(rain)), "Rain?")
		has(t, lastBody(server), "We met.", "rain in Oslo")
		lacks(t, lastBody(server), "Long ago.")
		if to.resends {
			has(t, lastBody(server), to.signature)
		}
	})
}

func TestGoesOnFromAnImport(t *testing.T) {
	body, err := os.ReadFile("testdata/trip.json")
	check(t, err)
	imported, err := provider.Decode(provider.Gemini, body)
	check(t, err)
	imported.ID = "chat"
	everyTarget(t, func(t *testing.T, to target, ask asker) {
		h := history.New(memory.New())
		_, err := h.Import(t.Context(), imported, history.ImportOptions{})
		check(t, err)
		server := script(t)
		result := ask.must(t, histfantasy.NewAgent(h.Conversation("chat"), to.at(t, server.URL)), "")
		has(t, lastBody(server), "Be brief.", "rain in Oslo", "noon", "map.png")
		if to.name == gemini.name {
			has(t, lastBody(server), `"thoughtSignature":"Z2Vt/+5p"`)
			has(t, warnings(result), "map.png is only named")
		}
	})
}

func (to target) withVision() target {
	if to.name == deepSeek.name {
		to.model = "local-vision"
	}
	return to
}

func picture(t *testing.T, side int) (data []byte, inBase64 string) {
	var file bytes.Buffer
	check(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, side, side))))
	return file.Bytes(), base64.StdEncoding.EncodeToString(file.Bytes())
}

func TestCarriesAttachments(t *testing.T) {
	photo, photoSent := picture(t, 8)
	radar, radarSent := picture(t, 9)
	everyTarget(t, func(t *testing.T, to target, ask asker) {
		to = to.withVision()
		chat, server := newChat(t), script(t, to.calling("Oslo", "Bergen"))
		tool := weather(func(string) (fantasy.ToolResponse, error) { return fantasy.NewImageResponse(radar, "image/png"), nil })
		ask.must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), tool), "",
			fantasy.FilePart{Filename: "sky.png", MediaType: "image/png", Data: photo},
			fantasy.FilePart{Filename: "notes.txt", MediaType: "text/plain", Data: []byte("Bring boots.")})

		sent := lastBody(server)
		has(t, sent, photoSent)
		equal(t, bytes.Count(sent, []byte(radarSent)), 2)
		if !bytes.Contains(sent, []byte(base64.StdEncoding.EncodeToString([]byte("Bring boots.")))) {
			has(t, sent, "Bring boots.")
		}
		turns := stored(t, chat)
		equal(t, *turns[0].Blocks[0].Media, canonical.Media{Type: "image/png", Name: "sky.png", Data: photoSent})
		equal(t, turns[2].Blocks[0].Content[0].Media.Data, radarSent)
	})
}

func TestCarriesEveryImageOfAResult(t *testing.T) {
	first, firstSent := picture(t, 8)
	second, secondSent := picture(t, 9)
	everyTarget(t, func(t *testing.T, to target, ask asker) {
		to = to.withVision()
		chat := newChat(t, canonical.User("Rain?"), canonical.Assistant("", canonical.Call("a", "weather", "{}")),
			canonical.Result("a", "two maps", canonical.Attachment("image/png", first), canonical.Attachment("image/png", second)))
		server := script(t)
		ask.must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), weather(rain)), "")
		has(t, lastBody(server), "two maps", firstSent, secondSent)
	})
}
