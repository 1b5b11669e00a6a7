package wire

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/schema"
	"github.com/histstore/histstore/internal/stored"
)

// Tools says what a format has beside plain functions, and what it demands of them. The zero value has and demands nothing.
type Tools struct {
	// Schemas.

	// Dialect is what the endpoint demands of a schema, whatever the model.
	Dialect schema.Dialect
	// Vendor is the dialect of the models that the format was made for. It holds if no model is named,
	// and only those models get another format's free text, deferred and allowed tools in this format's way.
	Vendor models.Dialect
	// ManyVendors says that a request which names no model may be for any maker's, so that its own tools are not held to Vendor.
	ManyVendors bool
	// AnySchema says that the endpoint spares its vendor's models their dialect.
	AnySchema bool
	// NeedsSchema says that every function has one.
	NeedsSchema bool
	// PortableValues changes the values in the schema of a tool of this format, before
	// [Reading.PortableSchema] changes its spelling. It reports whether it had to. Nil means that none need it.
	PortableValues func(root *jsonx.Value) bool
	// Examples is the member of a definition that lists arguments, which must fit its schema.
	Examples string

	// Limits.

	// Max returns the most tools that a model takes here, or zero for any number. Nil means [models.Tools.Max].
	Max func(model *models.Tools) int
	// VendorMax is that limit if no model is named.
	VendorMax int
	// RefusesAll reports whether the endpoint takes no tools for that model. Nil means no.
	RefusesAll func(model *models.Tools) bool
	// OnlyFunctions says that the provider has no tools of its own.
	OnlyFunctions bool

	// Tools that are stored with no name.

	// Define says what the stored entry of such a tool defines. It may change entry.
	// If it is nil or returns nothing, the entry is a provider's own tool of which nothing is known.
	Define func(r *Reader, entry *jsonx.Value) []Definition
	// FreeText returns the form of a tool that takes free text. It is nil if the format has none.
	FreeText func(d *Definition) *jsonx.Template
	// FreeTextCall and ChooseFreeText are the forms of its call and of its choice.
	FreeTextCall, ChooseFreeText *jsonx.Template
	// Namespace is the member by which a call names the namespace of its tool.
	Namespace string

	// Deferred tools, which the model sees only once a search has found them.

	// Deferral is the member that defers a tool.
	Deferral string
	// Search is the tool with which the provider searches, and SearchName the name that it reserves, if any.
	Search     *jsonx.Template
	SearchName string
	// SearchGoesWithDeferral says that a search tool and deferred tools are refused without each other.
	SearchGoesWithDeferral bool
	// LoadedBy lists the opaque blocks that define further tools, under [Layout.Tools] of their item.
	LoadedBy []string
	// SearchBlocks lists the opaque blocks that a model with no search refuses.
	SearchBlocks []string
	// FitBlock decides on an opaque block of this format that may be about tools, and may change its form.
	// sentAs returns the name under which a tool is sent, or "" if it is not. Nil keeps every block.
	FitBlock func(x *Export, p *Part, sentAs func(name string) string) Verdict

	// Choices.

	// ChooseAmong returns a choice that allows only some tools. It is nil if the format has none.
	ChooseAmong func(forced bool, tools []Allowed) *jsonx.Value
	// RefusesChoice reports whether a model refuses that mode of forcing here, though not on other hosts. Nil means no.
	RefusesChoice func(model *models.Tools, mode ChoiceMode) bool
	// ChoiceOption is the member of a choice that forbids parallel calls. It stays when the mode changes.
	ChoiceOption string
}

// A Definition is what a stored tool means. One stored tool can hold several, and has
// a name in its Definition even if it is stored without.
type Definition struct {
	canonical.Tool

	Namespace Namespace
	Deferred  bool

	FreeText        bool   // its input is a text, not an object
	Syntax, Grammar string // that the text must match, if any

	// The rest is for a provider's own tool, which has no Name.
	Reserves string // the name that no function can have beside it
	Search   Search
}

// A Namespace is a group of tools whose names need to differ only within it.
type Namespace struct {
	Name, Description string
	Form              string // the template of the group
}

// Search says who runs a tool that searches for deferred tools.
type Search int

// The choices.
const (
	NoSearch Search = iota // it is no such tool
	ProviderSearch
	AppSearch
)

// Allowed is a tool in a choice that allows only some.
type Allowed struct {
	Name     string // as it is sent
	FreeText bool
}

// A Verdict says what becomes of an opaque block.
type Verdict int

// The verdicts.
const (
	KeepBlock   Verdict = iota
	BlockAsText         // it is treated like a block of another format
	DropBlock
)

// RefusesSearchIn reports whether the model refuses a turn's blocks about a search for tools.
func (x *Export) RefusesSearchIn(t *stored.Turn) bool {
	return x.Traits.Tools.NoSearch && !x.SameModel(t)
}

// RefusesSearchBlock reports whether an opaque block of a turn is one of [Tools.SearchBlocks] that the model refuses.
func (x *Export) RefusesSearchBlock(t *stored.Turn, b *stored.Block) bool {
	return slices.Contains(x.Tools.SearchBlocks, b.Name) && x.RefusesSearchIn(t)
}

// NoteSchema reports the changes to the schema of a tool. t is the turn that defines it, or nil.
func (x *Export) NoteSchema(t *stored.Turn, name string, changes []string) {
	x.Notef(ChangeToolSchema, t, "the schema of %q is put in a form that the target takes: %s", name, strings.Join(changes, "; "))
}

// RelaxStrict makes the definition of a tool no longer strict, if its fitted schema needs that.
func (x *Export) RelaxStrict(t *stored.Turn, name string, definition *jsonx.Value, fitted *schema.Result) {
	if strict := definition.Get("strict"); strict.True() && fitted.BreaksStrict {
		strict.Replace(jsonx.Must("false"))
		x.Notef(ChangeToolSchema, t, "%q is no longer strict, as its new schema would be refused so", name)
	}
}

// Qualified returns one name for a tool and its namespace, which may be empty.
func Qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "__" + name
}

// FreeTextTool reads the tool with free text that entry defines in spec, which is entry itself or an
// object in it. grammar is the object that has its syntax and definition, or nil.
func (r *Reader) FreeTextTool(entry, spec, grammar *jsonx.Value) []Definition {
	if spec.Get("name").Str() == "" {
		return nil
	}
	d := Definition{FreeText: true, Syntax: grammar.Get("syntax").Str(), Grammar: grammar.Get("definition").Str()}
	d.Tool = r.Function(entry, spec, "")
	return []Definition{d}
}
