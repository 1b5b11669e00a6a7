package provider

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// appendSchema appends a tool's parameters in a form that the target takes.
func (e *encoder) appendSchema(dst []byte, tool canonical.Tool, own bool) []byte {
	fit := e.Hooks.FitSchema
	if own && fit == nil {
		return append(dst, tool.Parameters...)
	}
	var schema *jsonx.Value
	var changed bool
	if own {
		schema, changed = parseSchema(tool)
	} else {
		schema, changed = portableSchema(tool)
		changed = wire.ObjectRoot(schema) || changed
	}
	if fit != nil {
		changed = fit(schema) || changed
	}
	if changed {
		e.Notef(wire.ChangeToolSchema, nil, "the schema of %q is put in a form that the target takes", tool.Name)
	}
	return schema.Append(dst)
}

// parseSchema returns a tool's parameters. If they are no object, it returns the schema of none, and
// reports whether that replaces anything.
func parseSchema(tool canonical.Tool) (schema *jsonx.Value, replaced bool) {
	schema, err := jsonx.Parse(tool.Parameters)
	if err != nil || schema.Kind() != jsonx.Object {
		return jsonx.Must(`{"type":"object","properties":{}}`), len(tool.Parameters) > 0
	}
	return schema, false
}

// portableSchema is parseSchema, but returns ordinary JSON Schema whichever format declared the tool.
func portableSchema(tool canonical.Tool) (schema *jsonx.Value, replaced bool) {
	schema, replaced = parseSchema(tool)
	if from := formats.Find(tool.Format); from != nil && from.Read.PortableSchema != nil {
		from.Read.PortableSchema(schema)
	}
	return schema, replaced
}
