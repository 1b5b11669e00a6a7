// Package judge checks requests against the vendors' own definitions of them: Anthropic's OpenAPI
// file, and the Go types of Ollama and Google. It shares no code with the encoder or with lint, so
// a misreading that those two have in common shows here. It checks a player's answers too,
// against those and the types of OpenAI and AWS.
//
// It is a module of its own, so that the library does not depend on the vendors' SDKs. Its tests
// put every golden export before it, and the exports of the histories that the properties run on.
package judge

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// judges has a check of a request's body for each format whose vendor publishes a definition as a Go module.
var judges = map[string]func(body []byte) error{
	"anthropic":           judgeAnthropic,
	"gemini":              judgeGemini,
	"gemini-interactions": judgeInteractions,
	"ollama":              judgeOllama,
}

// lostMembers decodes a body into a vendor's type, and returns the paths of the members that the type has
// no place for. A decoder's own check of those does not reach into types that decode themselves.
func lostMembers(body []byte, into any) ([]string, error) {
	if err := json.Unmarshal(body, into); err != nil {
		return nil, err
	}
	again, err := json.Marshal(into)
	if err != nil {
		return nil, err
	}
	var sent, kept any
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(again, &kept); err != nil {
		return nil, err
	}
	return missing(sent, kept, ""), nil
}

// missing returns the paths at which sent says something and kept has nothing.
func missing(sent, kept any, at string) []string {
	if kept == nil && !isEmpty(sent) {
		return []string{at}
	}
	var paths []string
	switch sent := sent.(type) {
	case map[string]any:
		members, _ := kept.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(sent)) {
			paths = append(paths, missing(sent[name], members[name], at+"/"+name)...)
		}
	case []any:
		items, _ := kept.([]any)
		for i := range min(len(sent), len(items)) {
			paths = append(paths, missing(sent[i], items[i], fmt.Sprintf("%s/%d", at, i))...)
		}
	}
	return paths
}

// isEmpty reports whether a type may leave a value out when it writes itself.
func isEmpty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil || v == "" || v == false || v == 0.0
}
