package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/arbitrary"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// forAnyCase checks a property on histories that arrived in each format.
func forAnyCase(t *testing.T, property func(*rapid.T, arbitrary.Case)) {
	for _, from := range provider.Formats() {
		t.Run(string(from), func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) { property(t, arbitrary.CaseFrom(t, from)) })
		})
	}
}

func TestPropertyEveryExportPassesLintForItsModel(t *testing.T) {
	forAnyCase(t, func(t *rapid.T, c arbitrary.Case) {
		if rapid.Bool().Draw(t, "settings") {
			c = c.WithSettings(t)
		}
		for _, to := range c.Targets(t) {
			e := c.Export(t, to)
			if errs := lintErrors(t, e); len(errs) > 0 {
				t.Fatalf("%v\n%s", errs, e)
			}
		}
	})
}

// lintErrors returns what lint finds wrong with an export. A finished conversation is exported as it
// is, with a note, so unless it is asked to continue, it may end with an answer that the model refuses.
func lintErrors(t *rapid.T, e arbitrary.Export) []provider.Finding {
	findings, err := provider.LintWith(e.Format, e.Body, provider.LintOptions{Model: e.Model, Models: arbitrary.Overrides})
	if err != nil {
		t.Fatalf("%v\n%s", err, e)
	}
	return slices.DeleteFunc(findings, func(f provider.Finding) bool {
		isNoted := !e.Case.Options.Continue && has(e.Report, provider.ChangeNote)
		return f.Warning || isNoted && strings.HasPrefix(f.Cure, "add a user")
	})
}

func has(report []provider.Change, kind provider.ChangeKind) bool {
	return slices.ContainsFunc(report, func(c provider.Change) bool { return c.Kind == kind })
}

func TestPropertyOwnFormatIsChangedOnlyAsReported(t *testing.T) {
	forAnyCase(t, func(t *rapid.T, c arbitrary.Case) {
		c.Options.IDs = provider.OriginalIDs
		c.Options.Stream = false
		for _, model := range arbitrary.Models {
			e := c.Export(t, arbitrary.Target{Format: c.Source.Format, Model: model})
			if err := checkReportIsTrue(e); err != nil {
				t.Fatalf("%v\n%s", err, e)
			}
		}
	})
}

func checkReportIsTrue(e arbitrary.Export) error {
	input, output := jsonx.Must(e.Case.Source.Body), jsonx.Must(string(e.Body))
	input.Delete("model") // The caller chose it.
	output.Delete("model")
	place := firstDifference(input, output, "")
	claimsChange := slices.ContainsFunc(e.Report, func(c provider.Change) bool { return c.Kind != provider.ChangeNote })
	switch {
	case place != "" && !claimsChange:
		return fmt.Errorf("%s is changed, and the report is silent", place)
	case place == "" && claimsChange:
		return fmt.Errorf("nothing is changed, but the report has %v", e.Report)
	}
	return nil
}

// firstDifference returns a place at which two JSON values differ, or "" if they are the same.
func firstDifference(a, b *jsonx.Value, at string) string {
	switch {
	case a == nil || b == nil || a.Kind() != b.Kind() || len(a.Items()) != len(b.Items()):
		return "$" + at
	case a.Kind() == jsonx.Array:
		for i, item := range a.Items() {
			if place := firstDifference(item, b.Items()[i], fmt.Sprintf("%s[%d]", at, i)); place != "" {
				return place
			}
		}
	case a.Kind() == jsonx.Object:
		for _, member := range slices.Concat(a.Members(), b.Members()) {
			if place := firstDifference(a.Get(member.Name), b.Get(member.Name), at+"."+member.Name); place != "" {
				return place
			}
		}
	case a.JSON() != b.JSON():
		return "$" + at
	}
	return ""
}

func TestPropertyPrefixesAreStableExceptAtAReportedStep(t *testing.T) {
	forAnyCase(t, func(t *rapid.T, c arbitrary.Case) {
		// Signed thinking from an import changes the ids of all that was imported with it, by design.
		for i := range c.Turns {
			c.Turns[i].Imported = false
		}
		for _, to := range c.Targets(t) {
			requests := requestsOf(t, c, to)
			for i := 1; i < len(requests); i++ {
				if err := checkPrefix(requests[i-1], requests[i]); err != nil {
					t.Fatalf("%v\nbefore: %s\nreport: %v\n%s", err, requests[i-1].Body, requests[i-1].Report, requests[i])
				}
			}
		}
	})
}

// requestsOf returns the exports that an app would have sent as a history grew: those that say something, and end with no answer and no open call.
func requestsOf(t *rapid.T, c arbitrary.Case, to arbitrary.Target) []arbitrary.Export {
	var requests []arbitrary.Export
	for i, turn := range c.Turns {
		if turn.Role == canonical.RoleAssistant || turn.Role == canonical.RoleSystem {
			continue
		}
		grown := c
		grown.Turns = c.Turns[:i+1]
		e := grown.Export(t, to)
		if !has(e.Report, provider.ChangeUnansweredCall) && !saysNothing(e) {
			requests = append(requests, e)
		}
	}
	return requests
}

// saysNothing reports whether an export's turns are blank, but for system messages.
func saysNothing(e arbitrary.Export) bool {
	return !slices.ContainsFunc(e.Case.Turns, func(turn canonical.Turn) bool {
		isSaid := func(b canonical.Block) bool { return b.Kind != canonical.KindText || strings.TrimSpace(b.Text) != "" }
		return turn.Role != canonical.RoleSystem && slices.ContainsFunc(turn.Blocks, isSaid)
	})
}

// checkPrefix returns an error if the later export has changed a message of the earlier, though it reports the same
// of the turns that they share. The last message may have grown, as some formats join what a user says in a row.
func checkPrefix(earlier, later arbitrary.Export) error {
	shared := len(earlier.Case.Turns)
	if !slices.Equal(changesUpTo(earlier.Report, shared), changesUpTo(later.Report, shared)) {
		return nil
	}
	history := formats.Find(string(later.Format)).Layout.History
	before := jsonx.Must(string(earlier.Body)).Get(history).Items()
	after := jsonx.Must(string(later.Body)).Get(history).Items()
	for i := range len(before) - 1 {
		if i >= len(after) {
			return fmt.Errorf("%s[%d] is gone, and the report is silent", history, i)
		}
		if before[i].JSON() != after[i].JSON() {
			return fmt.Errorf("%s[%d] is changed at %s, and the report is silent", history, i, firstDifference(before[i], after[i], ""))
		}
	}
	return nil
}

// changesUpTo returns what a report says was done to the first turns.
func changesUpTo(report []provider.Change, turns int) []provider.Change {
	return slices.DeleteFunc(slices.Clone(report), func(c provider.Change) bool {
		return c.Kind == provider.ChangeNote || c.Seq == 0 || c.Seq > turns
	})
}
