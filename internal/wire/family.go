package wire

import "github.com/histstore/histstore/internal/jsonx"

// Family is the formats that shape messages alike. It says how their requests are told from all others.
type Family struct {
	Name string

	// IsHistory reports whether the member that holds this family's history really is one, where its
	// name is a common word. Nil means yes.
	IsHistory func(body, member *jsonx.Value) bool
	// MarkHistory notes what a history has that only this family has. body may be that history, as a bare list.
	MarkHistory func(m *Marks, body, history *jsonx.Value)
	// MarkSettings does so for the rest of a request. It is asked only if no format is given and the
	// history leaves doubt. Nil notes nothing.
	MarkSettings func(m *Marks, body *jsonx.Value)
	// Overrules reports whether another family's mark counts for nothing in a request
	// that has marks of this one, as both use that word. Nil means no.
	Overrules func(mark string) bool

	// IsTool reports whether a tool definition is in this family's shape.
	IsTool func(tool *jsonx.Value) bool
	// IsProviderTool does so for a provider's own tool. It is asked only of a list that shows no family. Nil means no.
	IsProviderTool func(tool *jsonx.Value) bool
}

// Marks are the names of the members and types by which a request shows its family, in the order found.
type Marks []string

// Add notes a mark.
func (m *Marks) Add(mark string) { *m = append(*m, mark) }

// AddMembers notes those of the named members that v has, and that are not empty.
func (m *Marks) AddMembers(v *jsonx.Value, names ...string) {
	for _, name := range names {
		if !v.Get(name).Empty() {
			m.Add(name)
		}
	}
}
