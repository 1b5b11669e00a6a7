package provider

import (
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lint"
)

// Finding is a rule that a request breaks.
type Finding struct {
	Rule    string `json:"rule"`  // such as AN3
	Place   string `json:"place"` // such as messages[4].content[0]
	Problem string `json:"problem"`
	Cure    string `json:"cure"`
	Warning bool   `json:"warning"` // only some models enforce the rule
}

func (f Finding) String() string {
	level := "error"
	if f.Warning {
		level = "warning"
	}
	return fmt.Sprintf("%s: %s %s: %s; %s", f.Place, level, f.Rule, f.Problem, f.Cure)
}

// Lint checks a request body, or a bare list of messages, against the rules of a
// format, which is detected if f is empty. The error is for input that is neither.
func Lint(f Format, body []byte) ([]Finding, error) {
	v, err := jsonx.Parse(body)
	if err != nil {
		return nil, err
	}
	if f == "" {
		if f, err = resolve(f, v); err != nil {
			return nil, err
		}
	}
	if f == Canonical {
		return nil, errors.New("the canonical format is sent to no provider: lint an export of it")
	}
	d, err := lookup(f)
	if err != nil {
		return nil, err
	}
	if v.Kind() == jsonx.Array {
		v = d.around(v)
	}
	var findings []Finding
	for _, found := range lint.Check(lintTarget(f), v) {
		findings = append(findings, Finding(found))
	}
	return findings, nil
}

// lintTarget tells lint what it must know of a format.
func lintTarget(f Format) lint.Target {
	family := "chat"
	switch f {
	case OpenAIResponses:
		family = "responses"
	case Anthropic, Gemini, Bedrock:
		family = string(f)
	}
	rules := ident.For(string(f))
	return lint.Target{Format: string(f), Family: family, IDs: rules.ID, Names: rules.Name, UniqueIDs: rules.UniqueIDs}
}

// around puts a bare list in a request whose other members break no rule.
func (d *dialect) around(messages *jsonx.Value) *jsonx.Value {
	body := jsonx.Must("{}")
	if !d.modelInURL {
		body.Set("model", jsonx.Text("unknown"))
	}
	d.limitAt[0].set(body, jsonx.Int(defaultMaxTokens))
	body.Set(d.historyKey, messages)
	return body
}
