package lint

import (
	"cmp"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// readBlocks reads each object of a list.
func (c *checker) readBlocks(list *node, read func(*node) *part) []*part {
	var parts []*part
	for _, block := range c.objects(list) {
		parts = append(parts, read(block))
	}
	return parts
}

// readTypedContent reads content as OpenAI and Anthropic write it: a string, or blocks with a type.
// It reads the blocks of both, so that one sent to the wrong provider is still understood.
func (c *checker) readTypedContent(content *node) []*part {
	if content.Kind() == jsonx.String {
		return []*part{{node: content, kind: textPart, text: content.Str()}}
	}
	return c.readBlocks(content, c.readTypedBlock)
}

func (c *checker) readTypedBlock(b *node) *part {
	switch kind := b.str("type"); kind {
	case "":
		c.fail(ruleShape, b, "the block has no type", `add "type"`)
	case "text", "input_text", "output_text":
		c.expect(ruleShape, b.get("text"), jsonx.String)
		return &part{node: b, kind: textPart, text: b.str("text")}
	case "thinking", "redacted_thinking":
		return &part{node: b, kind: reasoningPart, signature: cmp.Or(b.str("signature"), b.str("data"))}
	case "image", "document":
		return readSourceMedia(b, kind)
	case "image_url", "input_image":
		return readURLMedia(b, "image", b.get("image_url"), "url")
	case "video_url":
		return readURLMedia(b, "video", b.get(kind), "url")
	case "document_url":
		return readURLMedia(b, "document", b.get(kind), "url")
	case "file":
		return readURLMedia(b, "document", b.get(kind), "file_data")
	case "input_file":
		return readURLMedia(b, "document", b, "file_data")
	case "input_audio":
		return readURLMedia(b, "audio", b.get(kind), "data")
	}
	return &part{node: b}
}

// readSourceMedia reads media as Anthropic writes it.
func readSourceMedia(b *node, class string) *part {
	p := &part{node: b, kind: mediaPart, class: class}
	if source := b.get("source"); source.str("type") == "base64" {
		p.mimeType = source.str("media_type")
		p.payload = source.get("data")
	}
	return p
}

// readURLMedia reads media as OpenAI writes it. The URL is source itself, or else its member of the given name.
func readURLMedia(b *node, class string, source *node, member string) *part {
	if source.Kind() == jsonx.Object {
		source = source.get(member)
	}
	return &part{node: b, kind: mediaPart, class: class, mimeType: dataURLType(source.Str()), payload: source}
}

// dataURLType returns the media type that a data URL names, and "" for any other text.
func dataURLType(url string) string {
	rest, isData := strings.CutPrefix(url, "data:")
	end := strings.IndexAny(rest, ";,")
	if !isData || end < 0 {
		return ""
	}
	return strings.ToLower(rest[:end])
}
