package migrations

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// This file reads the fields that an app keeps beside its messages, and in them.

// takeLabels moves what names a conversation out of its document, so that it is never sent to a provider.
func takeLabels(c *canonical.Conversation, doc *jsonx.Value) {
	ids := conversationColumns
	owners := ownerColumns
	if doc.Get("model") != nil { // some providers' requests have a session_id or a user_id
		ids = []string{"conversationid"}
		owners = []string{"owner"}
	}
	c.ID = takeColumn(doc, ids...).Str()
	if c.ID == "" {
		c.ID = takeColumn(doc, "id").Str()
	}
	c.Owner = takeColumn(doc, owners...).Str()
	c.Title = takeColumn(doc, "title").Str()
}

// takeTimes gives each turn the time that its app kept in a field of the message.
func takeTimes(turns []canonical.Turn) {
	for i := range turns {
		t := &turns[i]
		for _, name := range slices.Sorted(maps.Keys(t.Metadata)) {
			if t.Time.IsZero() && formats.NamesCreation(name) {
				t.Time = timeOf(jsonx.Text(t.Metadata[name]))
			}
		}
	}
}

// warnOfText warns, once for each name in a file, of a field that has become metadata and may have been sent to the model.
func (in *input) warnOfText(c *found) {
	check := func(metadata map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(metadata)) {
			if in.warnedFields[name] || strings.IndexAny(metadata[name], "[{") != 0 {
				continue
			}
			if field, _ := jsonx.ParseString(metadata[name]); formats.HoldsContent(field) {
				in.warnedFields = withKey(in.warnedFields, name)
				in.warn(c.line, fmt.Errorf("the field %.40q holds text; it is kept as metadata, here and below, and is not sent to a model", name))
			}
		}
	}
	check(c.Metadata)
	for i := range c.Turns {
		check(c.Turns[i].Metadata)
	}
}

func withKey(set map[string]bool, key string) map[string]bool {
	if set == nil {
		set = map[string]bool{}
	}
	set[key] = true
	return set
}
