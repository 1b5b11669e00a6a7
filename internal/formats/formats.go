// Package formats is the one list of wire formats, and answers the questions that concern
// all of them: which one a document or a URL is in, and which call an id on the wire means.
package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/anthropic"
	"github.com/histstore/histstore/internal/wire/bedrock"
	"github.com/histstore/histstore/internal/wire/chat"
	"github.com/histstore/histstore/internal/wire/gemini"
	"github.com/histstore/histstore/internal/wire/interactions"
	"github.com/histstore/histstore/internal/wire/responses"
)

// All lists every format. The first of a family is what its requests are taken for if they
// show no vendor, and the very first is for those that show no family.
var All = []*wire.Format{
	chat.OpenAI,
	responses.Format,
	anthropic.Format,
	gemini.Format,
	chat.Mistral,
	chat.Kimi,
	chat.DeepSeek,
	bedrock.Format,
	chat.Ollama,
	interactions.Format,
}

// Find returns the format of that name, or nil.
func Find(name string) *wire.Format {
	for _, f := range All {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Lookup is [Find] with an error that lists the formats.
func Lookup(name string) (*wire.Format, error) {
	if f := Find(name); f != nil {
		return f, nil
	}
	names := distinct(func(f *wire.Format) string { return f.Name })
	return nil, fmt.Errorf("unknown format %q: use %s", name, strings.Join(names, ", "))
}

// FileHosts serve uploaded files to one provider alone.
var FileHosts = distinct(func(f *wire.Format) string { return f.Endpoint.FileHost })

// distinct returns what the formats have for something, in order, each once and without the zero value.
func distinct[T comparable](get func(*wire.Format) T) []T {
	var values []T
	var zero T
	for _, f := range All {
		if v := get(f); v != zero && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// enumerate joins words as a sentence would, with a conjunction before the last.
func enumerate(words []string, conjunction string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
