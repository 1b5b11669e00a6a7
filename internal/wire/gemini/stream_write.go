package gemini

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// writeStream sends a response for each part, and the usage with the last.
func writeStream(w *stream.Writer, resp *jsonx.Value) {
	candidate := stream.FirstChoice(resp.Get("candidates"))
	content := candidate.Get("content")
	parts := content.Get("parts").Items()
	start := 0
	for i := 1; i < len(parts); i++ {
		if plainText(parts[i-1]) && plainText(parts[i]) && parts[i-1].Get("thought").True() == parts[i].Get("thought").True() {
			continue // in two chunks they would be read as one part
		}
		some := stream.Object().WithNode("content", stream.NodeOf(content).With("parts", jsonx.List(parts[start:i]...)))
		w.Data(stream.NodeOf(resp).With("usageMetadata", nil).WithNode("candidates", stream.ListOf(some.With("index", candidate.Get("index")))))
		start = i
	}
	last := stream.NodeOf(candidate)
	if start > 0 {
		last.At("content").With("parts", jsonx.List(parts[start:]...))
	}
	if w.IsCut() {
		last.With("finishReason", nil)
	} else if candidate.Field("finishReason").Empty() { // only that ends a stream
		last.With("finishReason", jsonx.Text("STOP"))
	}
	w.Data(stream.NodeOf(resp).WithNode("candidates", stream.ListOf(last)))
	w.Arrived()
}
