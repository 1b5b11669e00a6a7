package migrations

import (
	"regexp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// ChatGPT writes citations and widgets into its text with characters for private use. U+E200 opens
// a marker, U+E202 parts its type and its fields, and U+E201 closes it. Those up to U+E206 bracket cited text.
var (
	chatGPTMarker = regexp.MustCompile(`\x{e200}[^\x{e200}\x{e201}]*\x{e201}|\x{e200}[\w\x{e202}]*$|[\x{e200}-\x{e206}]`)
	// chatGPTReference is a field such as "turn0search1", which means nothing outside the app.
	chatGPTReference = regexp.MustCompile(`^(turn\d+[a-z_]+\d+,?)+$`)
)

// chatGPTWithoutMarkers puts plain text in the place of each marker: the Markdown that
// references give for it, or else its own words.
func chatGPTWithoutMarkers(blocks []canonical.Block, references *jsonx.Value) []canonical.Block {
	markdown := map[string]string{}
	for _, reference := range references.Items() {
		markdown[reference.Get("matched_text").Str()] = reference.Get("alt").Str()
	}
	replace := func(marker string) string {
		if text := markdown[marker]; text != "" {
			return text
		}
		return chatGPTMarkerWords(marker)
	}
	const markerStart = "\xee\x88" // the first two bytes of each of those characters
	for i, b := range blocks {
		if strings.Contains(b.Text, markerStart) {
			blocks[i].Text = chatGPTMarker.ReplaceAllStringFunc(b.Text, replace)
		}
	}
	return slices.DeleteFunc(blocks, func(b canonical.Block) bool { return b.Kind == canonical.KindText && b.Text == "" })
}

func chatGPTMarkerWords(marker string) string {
	kind, rest, _ := strings.Cut(strings.Trim(marker, "\ue200\ue201"), "\ue202")
	if strings.HasSuffix(kind, "cite") || kind == "image_group" {
		return ""
	}
	if strings.HasSuffix(kind, "entity") {
		// It is a list of a category, a name and a description.
		if entity := embeddedJSON(jsonx.Text(rest)).Items(); len(entity) > 1 {
			return entity[1].Str()
		}
	}
	words := slices.DeleteFunc(strings.Split(rest, "\ue202"), chatGPTReference.MatchString)
	return strings.Join(words, " ")
}
