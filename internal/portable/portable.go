// Package portable has the rules of [canonical.Settings] that hold for every format.
package portable

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

// IsZero reports whether settings say nothing.
func IsZero(s *canonical.Settings) bool { return reflect.ValueOf(s).Elem().IsZero() }

// SaysThinking reports whether settings say how much to think, in either way.
func SaysThinking(s *canonical.Settings) bool { return s.Effort != "" || s.ThinkingBudget != 0 }

// Overlay returns old as newer changes it. An effort replaces a budget, and a budget an effort.
func Overlay(old, newer canonical.Settings) canonical.Settings {
	s := old
	s.Temperature = cmp.Or(newer.Temperature, old.Temperature)
	s.TopP = cmp.Or(newer.TopP, old.TopP)
	s.StrictTools = cmp.Or(newer.StrictTools, old.StrictTools)
	s.ParallelCalls = cmp.Or(newer.ParallelCalls, old.ParallelCalls)
	if newer.Stop != nil {
		s.Stop = newer.Stop
	}
	if len(newer.Schema) > 0 {
		s.Schema = newer.Schema
	}
	if SaysThinking(&newer) {
		s.Effort = newer.Effort
		s.ThinkingBudget = newer.ThinkingBudget
	}
	return s
}

// Clone returns settings that share no memory with s.
func Clone(s canonical.Settings) canonical.Settings {
	s.Temperature = clonePointer(s.Temperature)
	s.TopP = clonePointer(s.TopP)
	s.StrictTools = clonePointer(s.StrictTools)
	s.ParallelCalls = clonePointer(s.ParallelCalls)
	s.Stop = slices.Clone(s.Stop)
	s.Schema = slices.Clone(s.Schema)
	return s
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// Check returns an error for settings that no model would take.
func Check(s *canonical.Settings) error {
	switch {
	case !isWithin(s.Temperature, 2):
		return fmt.Errorf("the temperature is %v: use 0 to 2", *s.Temperature)
	case !isWithin(s.TopP, 1):
		return fmt.Errorf("top-p is %v: use 0 to 1", *s.TopP)
	case slices.ContainsFunc(s.Stop, func(text string) bool { return text == "" || !utf8.ValidString(text) }):
		return errors.New("a stop sequence is empty, or is not UTF-8")
	case s.Effort != "" && !slices.Contains(models.Efforts, s.Effort):
		return fmt.Errorf("unknown effort %.40q: use %s", s.Effort, strings.Join(models.Efforts, ", "))
	case s.ThinkingBudget < 0:
		return errors.New("the thinking budget is negative")
	case s.ThinkingBudget > 0 && s.Effort == models.EffortNone:
		return errors.New("a thinking budget does not go with the effort none")
	case len(s.Schema) > 0:
		return CheckSchema(s.Schema)
	}
	return nil
}

func isWithin(n *float64, most float64) bool { return n == nil || 0 <= *n && *n <= most }

// CheckSchema returns an error for a text that cannot be the schema of an answer.
func CheckSchema(text []byte) error {
	schema, err := jsonx.Parse(text)
	if err != nil {
		return fmt.Errorf("the answer's schema: %w", err)
	}
	if kind := schema.Kind(); kind != jsonx.Object && kind != jsonx.Null {
		return fmt.Errorf("the answer's schema is %s, not an object", kind)
	}
	return nil
}
