// Package lint judges a request body by the rules that its provider enforces.
//
// The body is read once into flat messages and parts, whatever its format. A
// rule that providers share is written once, over those, and a [dialect] gives
// it each provider's number. Nothing here is shared with the encoders but the
// grammars of ids and names, so that lint can be a check on them.
package lint

import (
	"fmt"
	"strconv"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
)

// Finding is one broken rule.
type Finding struct {
	// Rule is a provider's numbered rule, such as "AN3", or a word for one that
	// has no number, such as "media".
	Rule string
	// Place is a path into the body, such as "messages[4].content[0]".
	Place, Problem, Cure string
	// Warning says that only some models or hosts refuse the request.
	Warning bool
}

// The rules that have no number.
const (
	ruleShape    = "shape"
	ruleModel    = "model"
	ruleRole     = "role"
	ruleTools    = "tools"
	ruleSchema   = "schema"
	ruleChoice   = "tool-choice"
	ruleMedia    = "media"
	ruleThinking = "thinking"
	ruleUnicode  = "unicode"
)

// A Target is the format that a body is judged for.
type Target struct {
	// Format chooses the rules. One with no rules of its own is judged by
	// those common to its Family.
	Format, Family string
	// IDs and Names are the call ids and tool names that the format takes.
	IDs, Names ident.Grammar
	// UniqueIDs says that call ids must differ in the whole request, and not only in one turn.
	UniqueIDs bool
}

// HasRules reports whether there are rules for the target: its own, or its family's.
func HasRules(target Target) bool { return dialectOf(target) != nil }

// Check returns the rules that a request body breaks, in a fixed order. Text
// from the body is quoted, so a finding is safe to print.
func Check(target Target, body *jsonx.Value) []Finding {
	c := &checker{target: target, format: target.Format, dialect: dialectOf(target), body: &node{Value: body}}
	switch {
	case c.dialect == nil:
		c.fail(ruleShape, c.body, fmt.Sprintf("there are no rules for the format %q", c.format), "name a provider's format")
	case body.Kind() != jsonx.Object:
		c.wrongKind(ruleShape, c.body, jsonx.Object)
	default:
		c.model = modelOf(body)
		c.read(c)
		for _, rules := range [][]check{shared, c.checks} {
			for _, rule := range rules {
				rule(c)
			}
		}
	}
	return c.findings
}

// A check looks for breaches of one rule, or of a few that belong together.
type check func(*checker)

var shared = []check{
	checkRequired, checkRoles, checkCalls, checkUniqueIDs, checkPairing,
	checkTools, checkToolChoice, checkMedia, checkForeign, checkUnicode,
}

// checker is a request as it was read, and what was found in it.
type checker struct {
	*dialect
	target   Target
	format   string
	model    model
	body     *node
	system   []*part // outside the messages
	messages []*message
	tools    []tool
	toolList *node
	findings []Finding
}

type severity int

const (
	allowed severity = iota
	warning
	failure
)

func (c *checker) report(s severity, rule string, at *node, problem, cure string) {
	if s != allowed {
		c.findings = append(c.findings, Finding{rule, at.place(), problem, cure, s == warning})
	}
}

func (c *checker) fail(rule string, at *node, problem, cure string) {
	c.report(failure, rule, at, problem, cure)
}

func (c *checker) warn(rule string, at *node, problem, cure string) {
	c.report(warning, rule, at, problem, cure)
}

func failIf(certain bool) severity {
	if certain {
		return failure
	}
	return warning
}

func (c *checker) wrongKind(rule string, at *node, want jsonx.Kind) {
	c.fail(rule, at, fmt.Sprintf("found %s where %s belongs", at.Kind(), want), "send "+want.String())
}

// expect reports a value that is not of the kind wanted.
func (c *checker) expect(rule string, at *node, want jsonx.Kind) bool {
	if at.Kind() != want {
		c.wrongKind(rule, at, want)
	}
	return at.Kind() == want
}

const maxQuoted = 80

func quote(s string) string {
	if len(s) > maxQuoted {
		return strconv.Quote(s[:maxQuoted]) + "..."
	}
	return strconv.Quote(s)
}
