package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

// Strict is a maker's limits on the schemas that it holds answers and calls to. It counts those of one request.
type Strict struct {
	dialect     Dialect
	allRequired bool

	limited                 bool
	tools, optional, unions int // how many more the request has room for, if it is limited
}

// NewStrict returns Claude's limits for its dialect, and else OpenAI's, which other makers follow.
// The sources are the two makers' guides to structured outputs.
func NewStrict(name models.Dialect) *Strict {
	drafts := Dialect{noBlanks, onlySchemas, requiredLists, numericBounds, typeNames, prefixItems}
	shapes := Dialect{onlyDefs, referredRoot, noAllOf, noOneOf, noTuples, bareAnyOf, bareRefs}
	if name == models.ClaudeDialect {
		dialect := slices.Concat(drafts, shapes, Dialect{claudeKeywords, closedObjects})
		return &Strict{dialect: dialect, limited: true, tools: 20, optional: 24, unions: 16}
	}
	dialect := slices.Concat(drafts, shapes, Dialect{openAIKeywords, closedObjects})
	return &Strict{dialect: dialect, allRequired: true}
}

var (
	claudeKeywords = rewrite{apply: describing(isOutsideClaudes), phrase: "keywords that a strict schema lacks are said in words"}
	openAIKeywords = rewrite{apply: describing(isOutsideOpenAIs), phrase: claudeKeywords.phrase}
	referredRoot   = rewrite{apply: (*editor).mergeRootObject, phrase: rootReference.phrase}
	closedObjects  = rewrite{apply: (*editor).closeObjects, phrase: "objects take no other properties"}
)

// FitTool is [Strict.Fit] for a tool's parameters.
func (s *Strict) FitTool(root *jsonx.Value) (Result, error) {
	if s.limited && s.tools == 0 {
		return Result{}, errors.New("the model takes no more strict tools")
	}
	if takesNoParameters := namesNoProperties(root) && root.Get("additionalProperties") == nil; takesNoParameters {
		root.Set("additionalProperties", jsonx.Must("false"))
	}
	result, err := s.Fit(root)
	if err == nil {
		s.tools--
	}
	return result, err
}

// Fit rewrites a schema into a strict one. It may take fewer properties than before, but all that are declared.
// If that cannot be, the error says why, as a clause, and root is spoiled.
func (s *Strict) Fit(root *jsonx.Value) (Result, error) {
	if anywhere(root, isMap) {
		return Result{}, errors.New("an object in it takes keys of any name")
	}
	if anywhere(root, func(v *jsonx.Value) bool { return hasReference(v) && !v.Get("properties").Empty() }) {
		return Result{}, errors.New("it has properties beside a reference")
	}
	result := Fit(root, s.dialect)
	optional, unions := countChoices(root)
	switch {
	case anywhere(root, allowsAnyValue):
		return result, errors.New("a part of it takes values of any type")
	case anywhere(root, requiresUndeclared):
		return result, errors.New("it requires a property that it does not declare")
	case s.allRequired && isOverOpenAIsSize(root):
		return result, errors.New("it is too large")
	case s.allRequired && root.Get("type").Str() != "object":
		return result, errors.New("its root is no plain object")
	case s.allRequired && optional > 0:
		return result, errors.New("it has optional properties")
	case !s.limited:
		return result, nil
	case isRecursive(root):
		return result, errors.New("it is recursive")
	case optional > s.optional || unions > s.unions:
		return result, fmt.Errorf("the model takes only %d more optional properties, and %d with alternatives", s.optional, s.unions)
	}
	s.optional -= optional
	s.unions -= unions
	return result, nil
}

// mergeRootObject resolves a reference at the root if it is to an object. An answer need not be one.
func (e *editor) mergeRootObject() bool {
	return hasReference(e.root) && isObject(document{root: e.root}.resolve(e.root.Get("$ref").Str())) && e.mergeRootReference()
}

func (e *editor) closeObjects() bool {
	return e.each(func(s *jsonx.Value) bool {
		if !isObject(s) || isFalse(s.Get("additionalProperties")) && s.Get("properties") != nil {
			return false
		}
		s.Child("properties")
		s.Set("additionalProperties", jsonx.Must("false"))
		return true
	})
}
