package lint

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/histstore/histstore/internal/jsonx"
)

func (c ruleCase) with(filling string) string { return strings.ReplaceAll(c.body, "@", filling) }

func summarize(findings []Finding) []string {
	var out []string
	for _, f := range findings {
		line := f.Rule + " " + f.Place
		if f.Warning {
			line += " warning"
		}
		out = append(out, line)
	}
	return out
}

func TestRules(t *testing.T) {
	for format, cases := range ruleCases {
		for _, c := range cases {
			t.Run(format+"/"+c.want, func(t *testing.T) {
				if got := Check(format, jsonx.Must(c.with(c.sound))); got != nil {
					t.Errorf("the sound body: %+v", got)
				}
				if got := summarize(Check(format, jsonx.Must(c.with(c.breaking)))); !slices.Contains(got, c.want) {
					t.Errorf("the breaking body: %q", got)
				}
			})
		}
	}
}

func TestFinding(t *testing.T) {
	got := Check("anthropic", jsonx.Must(claude("", hi, answers(use), hi)))
	want := []Finding{{
		Rule: "AN3", Place: "messages[1].content[0]",
		Problem: `the call to "f" ("a") has no result where one must stand`,
		Cure:    "put a result for each call at the start of the next user turn",
	}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestNoRequest(t *testing.T) {
	for format, v := range map[string]*jsonx.Value{"gemini": nil, "kimi": jsonx.List(), "nonesuch": jsonx.Must("{}")} {
		if got := summarize(Check(format, v)); !slices.Equal(got, []string{"shape body"}) {
			t.Errorf("%s: %q", format, got)
		}
	}
}

// checkPrintable wants each finding complete and safe to print.
func checkPrintable(t *testing.T, format string, v *jsonx.Value) {
	for _, f := range Check(format, v) {
		fields := []string{f.Rule, f.Place, f.Problem, f.Cure}
		if slices.Contains(fields, "") || strings.ContainsFunc(strings.Join(fields, ""), unicode.IsControl) {
			t.Fatalf("%s: %+v in %s", format, f, v.JSON())
		}
	}
}

// TestOddShapes puts a value of each kind in the place of each value of each body.
func TestOddShapes(t *testing.T) {
	odd := jsonx.Must(`[null,"\u001b",[null],{"\u001b":{}}]`).Items()
	var replace func(format string, root, v *jsonx.Value)
	replace = func(format string, root, v *jsonx.Value) {
		old := *v
		for _, other := range odd {
			v.Replace(other)
			checkPrintable(t, format, root)
		}
		v.Replace(&old)
		for _, inner := range slices.Concat(v.Items(), v.Members()) {
			replace(format, root, inner)
		}
	}
	for format, cases := range ruleCases {
		for _, c := range cases {
			root := jsonx.Must(c.with(c.sound))
			replace(format, root, root)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, cases := range ruleCases {
		for _, c := range cases {
			f.Add(c.with(c.breaking))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := jsonx.ParseString(text); err == nil {
			for format := range dialects {
				checkPrintable(t, format, v)
			}
		}
	})
}

// The time for each call should not grow with their number.
func BenchmarkCheck(b *testing.B) {
	for _, n := range []int{100, 10000} {
		var uses, results []string
		for i := range n {
			id := fmt.Sprintf(`"id%d"`, i)
			uses, results = append(uses, strings.Replace(use, `"a"`, id, 1)), append(results, strings.Replace(result, `"a"`, id, 1))
		}
		slices.Reverse(results)
		v := jsonx.Must(claude("", hi, answers(strings.Join(uses, ",")), asks(strings.Join(results, ","))))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if got := Check("anthropic", v); got != nil {
					b.Fatal(got[0])
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/call")
		})
	}
}
