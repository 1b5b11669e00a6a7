package formats

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

func protocolOf(format string) *stream.Protocol { return Find(format).Answers.Protocol }

func TestWriteThenRead(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		resp := jsonx.Must(s.want)
		before := resp.JSON()
		var out bytes.Buffer
		if err := stream.Write(&out, protocolOf(s.format), resp); err != nil {
			t.Fatal(err)
		}
		var text string
		got, _, err := readResponse(s.format, &out, func(d stream.Delta) {
			if !d.Reasoning {
				text += d.Text
			}
		})
		if err != nil || text != s.text || resp.JSON() != before {
			t.Errorf("text %q, error %v, response afterwards %s", text, err, resp.JSON())
		}
		sameJSON(t, s.want, got)
	})
}

// Clients look up a delta's item and part, so each must have been announced.
func TestWriteAnnouncesEachPart(t *testing.T) {
	var out strings.Builder
	if err := stream.Write(&out, protocolOf("openai-responses"), jsonx.Must(`{"output":[`+messageItem+`]}`)); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, found := range regexp.MustCompile(`event: response\.(.*)`).FindAllStringSubmatch(out.String(), -1) {
		names = append(names, found[1])
	}
	const want = "created in_progress output_item.added content_part.added output_text.delta output_text.done content_part.done output_item.done completed"
	if got := strings.Join(names, " "); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestWriteFails(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	if err := stream.Write(w, protocolOf("anthropic"), jsonx.Must(anthropicResponse)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("to a closed pipe: %v", err)
	}
	if err := stream.Write(io.Discard, protocolOf("anthropic"), nil); err == nil {
		t.Error("no error for no response")
	}
}
