package migrations

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// This file deals with the fields and the parts of a message that its reader does not know.

// messageFields names the members that a source's messages have. Any other is an app's own.
type messageFields struct {
	read []string // its turns stand for these
	kept []string // these become metadata, whatever they hold
}

// keepOthers makes metadata of the members that are not read. It fails if the message
// would be misread without one of the app's, such as one that holds a call.
func (f messageFields) keepOthers(metadata *map[string]string, msg *jsonx.Value) error {
	var unknown []*jsonx.Value
	for _, member := range msg.Members() {
		isBlank := member.Empty() && member.Kind() != jsonx.Bool
		if isBlank || slices.Contains(f.read, member.Name) {
			continue
		}
		setMetadata(metadata, member.Name, member.Literal())
		if !slices.Contains(f.kept, member.Name) {
			unknown = append(unknown, member)
		}
	}
	return formats.CheckFields(msg, unknown)
}

// keepOthersIn is keepOthers for a message that has been read into turns, and whose members may be in
// several objects. If the turns are empty, it also fails for an unknown member that holds any content.
func (f messageFields) keepOthersIn(turns []canonical.Turn, objects ...*jsonx.Value) error {
	metadata := new(map[string]string) // a message that gives no turn keeps nothing
	if len(turns) > 0 {
		metadata = &turns[0].Metadata
	}
	isEmpty := !slices.ContainsFunc(turns, func(t canonical.Turn) bool { return len(t.Blocks) > 0 })
	for _, object := range objects {
		err := f.keepOthers(metadata, object)
		if err == nil && isEmpty {
			err = checkMembers(object, slices.Concat(f.read, f.kept), nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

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

// unknownPart is for a part of a message whose type its reader does not know. It fails if the
// part holds text, a call or a result, which would be lost. Any other part is skipped, with a warning.
func (in *input) unknownPart(line int, kind string, part *jsonx.Value) error {
	if formats.HoldsContent(part) {
		return fmt.Errorf("a part of the unknown type %.40q holds content, which would be lost", kind)
	}
	in.unknown(line, kind)
	return nil
}
