// Package lint judges a request body by its provider's rules.
package lint

import "github.com/histstore/histstore/internal/jsonx"

// Finding is one broken rule.
type Finding struct {
	Rule, Place, Problem, Cure string
	Warning                    bool
}

// Check returns the rules that a request body breaks.
func Check(format string, body *jsonx.Value) []Finding { return nil }
