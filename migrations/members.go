package migrations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// This file reads and checks the members of a chat app's messages.

// checkMembers fails if a member of v that is not among the known ones holds a call or a result,
// or holds any content while v has given no blocks. Beside blocks, text is taken for a copy of them.
func checkMembers(v *jsonx.Value, known []string, blocks []canonical.Block) error {
	for _, member := range v.Members() {
		if member.Empty() || slices.Contains(known, member.Name) {
			continue
		}
		isTheContent := len(blocks) == 0 && formats.HoldsContent(with(nil, member.Name, member))
		if isTheContent || formats.CheckFields(nil, []*jsonx.Value{member}) != nil {
			return fmt.Errorf("the unknown member %.40q holds a part of the conversation, which would be lost", member.Name)
		}
	}
	return nil
}

// roleAmong reads a role that an app spells as it is stored. Unlike [roleOf], it takes no other spelling.
func roleAmong(spelled string, roles ...canonical.Role) (canonical.Role, error) {
	if role := canonical.Role(spelled); slices.Contains(roles, role) {
		return role, nil
	}
	return "", fmt.Errorf("unknown role %.40q", spelled)
}

// keepFields copies the named members of v to metadata, unless they are empty.
func keepFields(metadata *map[string]string, v *jsonx.Value, names ...string) {
	for _, name := range names {
		if member := v.Get(name); !member.Empty() {
			setMetadata(metadata, name, member.Literal())
		}
	}
}

// fieldLines joins the named members of v that are not empty, each on a line of its own.
func fieldLines(v *jsonx.Value, names ...string) string {
	var lines []string
	for _, name := range names {
		if member := v.Get(name); !member.Empty() {
			lines = append(lines, member.Literal())
		}
	}
	return strings.Join(lines, "\n")
}

// extractedText is an upload of which an app has kept only the text.
func extractedText(name, text string) canonical.Block {
	b := mediaBlock("text/plain", "", "", name)
	b.Text = text
	return b
}
