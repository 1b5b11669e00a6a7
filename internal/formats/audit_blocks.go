package formats

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// This file audits the blocks of a message.

// takeFromBlocks removes and returns an app's own members of an entry's blocks and calls, or of the item that it is.
func (a audit) takeFromBlocks(entry *jsonx.Value) ([]*jsonx.Value, error) {
	var fields []*jsonx.Value
	for block, kind := range a.knownBlocks(entry) {
		if text := block.Get("text"); text.Kind() == jsonx.Object {
			return nil, fmt.Errorf(`the "text" of a block is an object, where %s has a string`, a.Name)
		}
		unknown := membersWhere(block, func(member *jsonx.Value) bool { return !slices.Contains(a.Family.Blocks[kind], member.Name) })
		isEmpty := !slices.ContainsFunc(block.Members(), func(member *jsonx.Value) bool {
			return (isContent(member) || member.Name == "function") && slices.Contains(a.Family.Blocks[kind], member.Name)
		})
		for _, member := range unknown {
			if a.isLost(member, isEmpty) {
				return nil, fmt.Errorf("%.40q is no field of a %q block of %s, and what it holds would be lost", member.Name, kind, a.Name)
			}
		}
		fields = append(fields, a.take(block, unknown)...)
	}
	return fields, nil
}

// isLost reports whether an unknown member of a block says what the block should.
func (a audit) isLost(member *jsonx.Value, blockIsEmpty bool) bool {
	switch {
	case member.Name == "result" && hasSubstance(member):
		return true
	case blockIsEmpty:
		return isContent(member) || HoldsContent(member) || member.Name == "parameters" && hasSubstance(member)
	}
	return isContent(member) && !a.isRequest
}

// knownBlocks yields the objects of an entry whose members the family lists, each with its type.
func (a audit) knownBlocks(entry *jsonx.Value) iter.Seq2[*jsonx.Value, string] {
	return func(yield func(*jsonx.Value, string) bool) {
		offer := func(v *jsonx.Value, kind string) bool {
			return v.Kind() != jsonx.Object || a.Family.Blocks[kind] == nil || yield(v, kind)
		}
		if a.isItem(entry) && !offer(entry, entry.Get("type").Str()) {
			return
		}
		for _, block := range entry.Get("content").Items() {
			// What a tool returns may be any JSON.
			if entry.Get("role").Str() != "tool" && !offer(block, block.Get("type").Str()) {
				return
			}
		}
		for _, call := range entry.Get("tool_calls").Items() {
			if !offer(call, "function") || !offer(call.Get("function"), "function") {
				return
			}
		}
	}
}

// checkBlocks fails for a block that was not understood and says something, unless it may be new at its provider.
func (a audit) checkBlocks(blocks []canonical.Block) error {
	for i := range blocks {
		b := &blocks[i]
		if err := a.checkBlocks(b.Content); err != nil {
			return err
		}
		if b.Kind != canonical.KindOpaque {
			continue
		}
		form, err := jsonx.ParseTemplate(b.Wire.Form + b.Wire.Item)
		if err != nil {
			return err
		}
		block := form.Get()
		kind := block.Get("type").Str()
		saysSomething := HoldsContent(block) || hasSubstance(block.Any(kind, "data"))
		mayBeNew := a.isPlain && a.mayBeProviders(block)
		if saysSomething && !mayBeNew {
			return fmt.Errorf("the block %.40q is not understood as %s, and its text, call or result would be lost", cmp.Or(kind, b.Name), a.Name)
		}
	}
	return nil
}

// These types are words for what every format has already, so that none is a provider's new one.
// They are spelled as [Fold] leaves them. Gateways do take a text's under several names.
var (
	toolTypes = append([]string{"tool", "function"}, toolWords...)
	textTypes = []string{"text", "reasoning", "thinking"}
)

// mayBeProviders reports whether an unknown block is shaped and named as the format's own are.
func (a audit) mayBeProviders(block *jsonx.Value) bool {
	kind := block.Get("type").Str()
	if a.Read.UntypedBlocks {
		return kind == "" && !slices.ContainsFunc(block.Members(), isForeignMember)
	}
	isSnakeCase := kind != "" && kind == strings.ToLower(kind) && !strings.Contains(kind, "-")
	isCommon := slices.Contains(toolTypes, Fold(kind)) || !a.isRequest && slices.Contains(textTypes, kind)
	return isSnakeCase && !isCommon
}

// isForeignMember is for a block with no type, in which one member names the kind and holds the rest.
// The call of a provider's own tool says which type of tool that is.
func isForeignMember(member *jsonx.Value) bool {
	isScalarContent := member.Kind() == jsonx.String && isContent(member)
	isAppsToolUse := hasSubstance(member) && isNamed(member, toolTypes) && member.Any("type", "toolType", "tool_type") == nil
	return isScalarContent || isAppsToolUse
}
