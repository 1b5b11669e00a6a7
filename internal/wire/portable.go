package wire

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
)

// Portable says how a format spells [canonical.Settings]. A path is empty, and a function nil, where it has no such setting.
type Portable struct {
	Temperature, TopP, Stop Path
	MaxTemperature          float64 // whatever the model
	MaxStops                int     // zero means any number

	// Parallel allows several calls in one answer. [Tools.ChoiceOption] forbids them, where a format has that instead.
	Parallel Path
	// StrictTools says that a tool's definition can be "strict".
	StrictTools bool

	// TakeThinking removes from a request what says how much to think, and returns that.
	TakeThinking func(settings *jsonx.Value) portable.Thinking
	// SetThinking asks for thinking in the way that the model takes. It sets nothing if there is none.
	SetThinking func(x *Export, t portable.Thinking)

	// TakeSchema removes the answer's schema from a request, and returns it as ordinary JSON Schema, or nil.
	TakeSchema func(settings *jsonx.Value) *jsonx.Value
	// SetSchema sets the answer's schema. strict says that it keeps to the limits of a strict one.
	SetSchema func(settings, schema *jsonx.Value, strict bool)
	// Schemas says whether those limits apply to it.
	Schemas Schemas
	// RefusesSchemas reports whether a model takes neither it nor strict tools here, though on other hosts. Nil means no.
	RefusesSchemas func(model *models.Traits) bool
}

// Schemas says which schemas a format takes for an answer.
type Schemas int

// The choices.
const (
	AnySchema     Schemas = iota // and holds the answer to it as well as it can
	StrictOrLoose                // any, but holds the answer only to a strict one
	OnlyStrict
)

// SchemaName names the answer's schema, where a format demands a name.
const SchemaName = "answer"

// Take removes the member, and returns it. It is nil if the member is missing or null.
func (p Path) Take(body *jsonx.Value) *jsonx.Value {
	member := p.Get(body)
	if member.Missing() {
		return nil
	}
	p.Remove(body)
	return member
}

// TakeEffort takes a level of effort, in either case. One that is unknown stays, and gives "".
func (p Path) TakeEffort(body *jsonx.Value) string {
	level := strings.ToLower(p.Get(body).Str())
	if !slices.Contains(models.Efforts, level) {
		return ""
	}
	p.Remove(body)
	return level
}

// TakeSchema takes the member if it has a schema at the inner path, and returns that schema.
func (p Path) TakeSchema(body *jsonx.Value, inner ...string) *jsonx.Value {
	at := slices.Concat(p, inner)
	schema := at.Get(body)
	if schema.Kind() != jsonx.Object {
		return nil
	}
	if len(inner) > 0 {
		Describe(schema, at[:len(at)-1].Get(body))
	}
	p.Remove(body)
	return schema
}

// Describe adds to a schema the description that stands beside it in its holder, as not every format has such a place.
func Describe(schema, holder *jsonx.Value) {
	if outer := holder.Get("description").Str(); outer != "" && outer != schema.Get("description").Str() {
		schema.Set("description", jsonx.Text(strings.TrimSpace(outer+"\n"+schema.Get("description").Str())))
	}
}

// SetEffort is a SetThinking for a format that has only levels, at [Layout.Effort].
func SetEffort(x *Export, t portable.Thinking) {
	x.Layout.Effort.Set(x.Settings, jsonx.Text(t.Level()))
}
