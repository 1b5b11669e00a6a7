package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// These are the keys under which formats and frameworks have a tool's arguments, as [foldKey] spells them.
var (
	schemaKeys    = []string{"parameters", "inputschema", "parametersjsonschema", "parametersschema", "argsschema", "jsonschema", "schema"}
	fieldListKeys = []string{"properties", "args", "arguments", "params", "inputs", "parameterdefinitions"}
)

// outputPrefixes begin the keys for the schema of what a tool returns.
var outputPrefixes = []string{"output", "response", "result", "return"}

func foldKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

// straySchema returns a member of entry or spec that describes a tool's arguments and has not been read, or nil.
// Beside known, the schema that was read, only a whole schema that differs counts.
func straySchema(entry, spec, known *jsonx.Value) *jsonx.Value {
	for _, member := range slices.Concat(spec.Members(), entry.Members()) {
		if !describesArguments(member) {
			continue
		}
		if known.Empty() || isObjectSchema(member) && jsonx.Normal(member.JSON()) != jsonx.Normal(known.JSON()) {
			return member
		}
	}
	return nil
}

func describesArguments(member *jsonx.Value) bool {
	wasRead := member.Hole() != "" || member.Get("json").Hole() != ""
	if wasRead || member.Empty() {
		return false
	}
	key := foldKey(member.Name)
	if slices.Contains(schemaKeys, key) || slices.Contains(fieldListKeys, key) {
		return true
	}
	isOutput := slices.ContainsFunc(outputPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	return isObjectSchema(member) && !isOutput
}

func isObjectSchema(v *jsonx.Value) bool {
	return strings.EqualFold(v.Get("type").Str(), "object") || v.Get("properties").Kind() == jsonx.Object
}

// isFieldList reports whether a member lists a tool's arguments in a way that is no JSON Schema.
func isFieldList(member *jsonx.Value) bool {
	return slices.Contains(fieldListKeys, foldKey(member.Name)) && !isObjectSchema(member)
}

// FailIfStrict is [Reader.Fail] for a tool that is not understood, which a request keeps as it is.
func (r *Reader) FailIfStrict(format string, args ...any) {
	if r.strict {
		r.Fail(format, args...)
	}
}

func (r *Reader) failStray(tool string, stray *jsonx.Value) {
	r.Fail("the arguments of %.80q are under %.40q, where %s has no schema; want %s", tool, stray.Name, r.Name, r.Forms.Tool.Get().Template())
}

// checkFunction fails for a function of which something would not reach the model.
func (r *Reader) checkFunction(spec, schema, stray *jsonx.Value) {
	name, description := spec.Get("name"), spec.Get("description")
	switch {
	case name.Kind() != jsonx.String || name.Empty():
		r.Fail("a tool has no name where %s has it; want %s", r.Name, r.Forms.Tool.Get().Template())
	case stray != nil:
		r.failStray(name.Str(), stray)
	case !schema.Missing() && schema.Kind() != jsonx.Object:
		r.Fail("the schema of %.80q: want an object, not %s", name.Str(), schema.Kind())
	case !description.Missing() && description.Kind() != jsonx.String:
		r.Fail("the description of %.80q: want a string, not %s", name.Str(), description.Kind())
	}
}

// checkProviderTool fails for an entry that is no function of the format, and cannot be a provider's own tool either.
// Providers add tools all the time, so it goes by shape and knows none of their names.
func (r *Reader) checkProviderTool(v *jsonx.Value) {
	want := cmp.Or(r.Forms.ToolGroup, r.Forms.Tool).Get().Template()
	if schema := hiddenSchema(v); schema != nil {
		r.Fail("this is no function of %s, so its schema under %.40q is not read; want %s", r.Name, schema.Name, want)
	} else if !r.hasProviderShape(v) {
		r.Fail("this is neither a function of %s nor a tool of its provider's own; want %s", r.Name, want)
	}
	if v.Get("type").Str() == "namespace" && r.err == nil {
		if _, err := r.ReadToolsStrictly(v.Clone().Get("tools")); err != nil {
			r.Fail("%w", err)
		}
	}
}

// hiddenSchema returns the schema of a function that an entry holds in some unknown shape, or nil.
// A provider's own tool may have "parameters" too, but then has no name.
func hiddenSchema(entry *jsonx.Value) *jsonx.Value {
	specs := []*jsonx.Value{entry}
	if entry.Get("type").Str() != "namespace" {
		for _, member := range entry.Members() {
			specs = append(specs, member, member.First())
		}
	}
	for _, spec := range specs {
		schema := straySchema(entry, spec, nil)
		if schema != nil && (spec.Get("name") != nil || isObjectSchema(schema) && schema.Name != "parameters") {
			return schema
		}
	}
	return nil
}

// hasProviderShape reports whether v says which tool it is in the format's way: by a type, or by a member with its settings.
func (r *Reader) hasProviderShape(v *jsonx.Value) bool {
	if r.Read.UntypedBlocks {
		return len(v.Members()) > 0 && !slices.ContainsFunc(v.Members(), isScalar)
	}
	switch strings.ToLower(v.Get("type").Str()) {
	case "", "function", "object":
		return false
	case "custom", "namespace":
		return r.definesAppTools(v)
	default:
		return hasType(v)
	}
}

// definesAppTools reports whether an export will find tools of the app's in an entry that is stored with no name.
func (r *Reader) definesAppTools(v *jsonx.Value) bool {
	if r.Tools.Define == nil {
		return false
	}
	definitions := r.Tools.Define(&Reader{Format: r.Format}, v.Clone())
	return len(definitions) > 0 && definitions[0].Name != ""
}

func isScalar(member *jsonx.Value) bool {
	return !member.Missing() && member.Kind() != jsonx.Object && member.Kind() != jsonx.Array
}
