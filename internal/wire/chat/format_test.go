package chat

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

func TestAVendorsOwnReasoningMemberIsStreamed(t *testing.T) {
	f := vendor("acme", func(f *wire.Format) {
		f.Forms.AssistantMessage = wire.Form(`{"role":"assistant","content":$content|"","tool_calls":$calls,"musings":$think}`)
	})
	const events = `data: {"choices":[{"delta":{"musings":"one "}}]}

data: {"choices":[{"delta":{"musings":"two"}}]}

data: [DONE]

`
	heard := ""
	response, _, err := stream.Read([]stream.Format{{Name: f.Name, Protocol: f.Answers.Protocol}}, f.Name, strings.NewReader(events), func(d stream.Delta) {
		heard += d.Text
	})
	if err != nil {
		t.Fatal(err)
	}
	turn, err := f.ReadAnswer(response)
	if err != nil || heard != "one two" || turn.Blocks[0].Text != heard {
		t.Errorf("heard %q, got %+v, error %v", heard, turn.Blocks, err)
	}
}
