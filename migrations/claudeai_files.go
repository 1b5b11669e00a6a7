package migrations

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// uploads returns each file of a message once. Up to four lists name it, not all with its id, and only the first has its text.
func (c *claudeAIChat) uploads(m *jsonx.Value) []canonical.Block {
	documents := slices.DeleteFunc(slices.Clone(items(m.Get("content"))), func(v *jsonx.Value) bool { return !claudeAIIsDocument(v) })
	var blocks []canonical.Block
	ids := map[string]bool{}
	taken := map[string]int{} // how many of the blocks have each name
	for _, list := range [][]*jsonx.Value{m.Get("attachments").Items(), m.Get("files").Items(), m.Get("files_v2").Items(), documents} {
		listed := map[string]int{}
		for _, v := range list {
			id, name := claudeAIFileNames(v)
			listed[name]++
			if listed[name] > taken[name] && !ids[id] {
				taken[name]++
				blocks = append(blocks, c.file(v))
			}
			if id != "" {
				ids[id] = true
			}
		}
	}
	return blocks
}

// claudeAIIsDocument reports whether a block only points to a file.
func claudeAIIsDocument(v *jsonx.Value) bool {
	return v.Get("type").Str() == "document" && v.Get("file_uuid") != nil && !formats.HoldsContent(v)
}

func claudeAIFileNames(v *jsonx.Value) (id, name string) {
	return cmp.Or(v.Get("file_uuid").Str(), v.Get("id").Str()), v.Any("file_name", "title").Str()
}

func (c *claudeAIChat) file(v *jsonx.Value) canonical.Block {
	id, name := claudeAIFileNames(v)
	if text := v.Get("extracted_content").Str(); text != "" {
		return extractedText(name, text)
	}
	return c.attached(c.firstLine, id, name, "")
}
