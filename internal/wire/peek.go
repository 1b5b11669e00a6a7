package wire

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// PartSeparator is what [ReadTexts] puts between the parts of a text.
var PartSeparator = jsonx.Text("\n")

// The methods below make a Format an events.Format. What they cannot read fails later, with the whole answer.

// PeekEntry returns the blocks of one entry of an answer, and does not change it.
func (f *Format) PeekEntry(entry *jsonx.Value) []canonical.Block {
	if entry.Kind() != jsonx.Object {
		return nil
	}
	r := &Reader{Format: f}
	f.Read.Entry(r, entry.Clone())
	if len(r.Turns) == 0 {
		return nil
	}
	return r.Turns[0].Blocks
}

// PeekBlock returns the block that an object of an answer's content is, and does not change it.
func (f *Format) PeekBlock(v *jsonx.Value) canonical.Block {
	return f.Read.Block(&Reader{Format: f, Role: canonical.RoleAssistant}, v.Clone())
}

// ShowBuiltin gives an opaque block that stands for a built-in call the name, raw id and arguments of that.
func (f *Format) ShowBuiltin(b *canonical.Block) {
	if f.Builtins == nil || b.Kind != canonical.KindOpaque {
		return
	}
	call, ok := f.Builtins.Show(&stored.Block{Kind: b.Kind, Name: b.Name, Wire: b.Wire})
	if ok && call.Kind == canonical.KindCall {
		b.Name = call.Name
		b.RawID = call.RawID
		b.Arguments = call.Arguments
	}
}

// StoresObjects reports whether a call's arguments are an object, not a string.
func (f *Format) StoresObjects() bool { return f.Rules.ObjectArguments }
