package lint

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/internal/jsonx"
)

var (
	// codeInSource matches a numbered code, such as "AN3", or the constant of one that is a word.
	codeInSource = regexp.MustCompile(`"([A-Z]{2}\d+)"|\brule[A-Z]\w* += "([^"]+)"`)
	// codeOnPage matches the first cell of a row.
	codeOnPage = regexp.MustCompile("(?m)^\\| `([^`]+)` \\|")
)

// findCodes returns what the groups of a pattern match in the files.
func findCodes(t *testing.T, pattern *regexp.Regexp, files ...string) map[string]bool {
	t.Helper()
	found := map[string]bool{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range pattern.FindAllStringSubmatch(string(content), -1) {
			found[cmp.Or(match[1:]...)] = true
		}
	}
	return found
}

// TestDocsListEveryCode compares docs/lint.md with the codes in the source, and
// with those that the test cases make lint report.
func TestDocsListEveryCode(t *testing.T) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	files = slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	reported := map[string]bool{}
	for format, cases := range ruleCases {
		for _, c := range cases {
			for _, finding := range Check(targets[format], jsonx.Must(c.with(c.breaking))) {
				reported[finding.Rule] = true
			}
		}
	}
	known := findCodes(t, codeInSource, files...)
	maps.Copy(known, reported)

	documented := findCodes(t, codeOnPage, "../../docs/lint.md")
	for code := range known {
		if !documented[code] {
			t.Errorf("lint can report %q, but docs/lint.md does not list it", code)
		}
	}
	for code := range documented {
		if !reported[code] {
			t.Errorf("docs/lint.md lists %q, but no case in ruleCases makes lint report it", code)
		}
	}
}
