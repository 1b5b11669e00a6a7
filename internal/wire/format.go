// Package wire says what a format must supply, and has what formats are made with: a
// [Reader] of requests, the state of an [Export], and the writer that fills templates.
//
// Each folder below it holds all that is particular to one family of formats.
// Package formats lists them, and the pipeline in package provider runs them.
package wire

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

// Format is all that is particular to one wire format. A field that is a
// function must be set, unless its comment says what nil means.
type Format struct {
	Name   string
	Family *Family

	// IsRequest reports whether a request has fields that only this format of its family has.
	// body may be a bare list. If it is nil, the format is detected only as its family's first.
	IsRequest func(body, history *jsonx.Value) bool

	Layout   Layout     // where a request keeps things
	Portable Portable   // how it spells the settings that belong to no provider
	Read     Reading    // how to read a request
	Builtins *Builtins  // the calls that are stored as opaque blocks; nil if there are none
	Forms    Forms      // the JSON to write
	IDs      IDs        // how calls and tools are named
	Media    MediaRules // what attachments must be like
	Tools    Tools      // what it has beside plain functions
	Markers  Markers    // how a prompt is marked for the cache
	Rules    Rules      // what a history must be like
	Hooks    Hooks      // the rules that take code
	Answers  Answers    // responses and streams, in both directions
	Endpoint Endpoint   // where requests go
}

// Layout says where a request keeps things.
type Layout struct {
	History string
	System  string // empty if the system prompt is a message
	// Model lists the members that may name the model. The first is the one to write.
	Model      []string
	ModelInURL bool // so none is written

	Tools    Path
	Choice   Path
	Limit    []Path // the token limit; the first is the one to write
	MinLimit int    // the least that it can be

	// Thinking is the setting that has a type, such as "enabled". Reasoning is any other
	// that only a model that reasons takes, and Effort is the level of its effort.
	Thinking, Reasoning, Effort Path
	// Groups lists the members that hold further settings, such as the temperature.
	Groups []string

	// OldTools and OldChoice are the members of an older form of tool use that is still read.
	OldTools, OldChoice string
	// OtherTools lists the members that bring tools without defining them under Tools.
	OtherTools []string
	// NeedTools lists the members that are refused in a request with no tools.
	NeedTools []string
	// State lists the members by which a request leans on turns that the provider holds.
	State []string

	// Stream and NoStream are JSON objects: the members that ask for a stream with usage, and for none.
	Stream, NoStream string
	// Defaults returns a JSON object: the members of a request that inherits no settings. Nil means none.
	Defaults func(model *models.Traits) string
}

// TokenLimit returns a request's token limit, or nil.
func (l *Layout) TokenLimit(body *jsonx.Value) *jsonx.Value {
	for _, p := range l.Limit {
		if v := p.Get(body); !v.Missing() {
			return v
		}
	}
	return nil
}

// HeldState returns the member by which a request leans on turns that the provider holds, or nil.
func (l *Layout) HeldState(body *jsonx.Value) *jsonx.Value {
	for _, name := range l.State {
		if member := body.Field(name); !member.Empty() {
			return member
		}
	}
	return nil
}
