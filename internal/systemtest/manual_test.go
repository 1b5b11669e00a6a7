package systemtest

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedCode  = regexp.MustCompile("(?s)```.*?```")
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	pageInCode  = regexp.MustCompile(`\b(docs/[\w-]+\.md)(?:#([\w-]+))?`)
)

var project = os.DirFS(projectRoot)

// projectFiles returns the paths that match any of the patterns, each of which must match something.
func projectFiles(t *testing.T, patterns ...string) []string {
	t.Helper()
	var names []string
	for _, pattern := range patterns {
		found, err := fs.Glob(project, pattern)
		must(t, err)
		if len(found) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		names = append(names, found...)
	}
	return names
}

func projectText(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(project, name)
	must(t, err)
	return string(text)
}

// proseOf returns a page without its code, in which brackets are no links and # begins no heading.
func proseOf(t *testing.T, page string) string {
	t.Helper()
	return fencedCode.ReplaceAllString(projectText(t, page), "")
}

// anchorsOf returns the anchors that GitHub gives to the headings of a page.
func anchorsOf(t *testing.T, page string) []string {
	t.Helper()
	var anchors []string
	for _, found := range heading.FindAllStringSubmatch(proseOf(t, page), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(found[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func wantTarget(t *testing.T, from, target, anchor string) {
	t.Helper()
	if _, err := fs.Stat(project, target); err != nil {
		t.Errorf("%s: %v", from, err)
		return
	}
	if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
		t.Errorf("%s: %s has no heading for #%s", from, target, anchor)
	}
}

func TestLinksInTheManual(t *testing.T) {
	for _, page := range projectFiles(t, "README.md", "docs/*.md", "examples/README.md", "contrib/*/README.md") {
		for _, link := range localLink.FindAllStringSubmatch(proseOf(t, page), -1) {
			target := page
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			wantTarget(t, page, target, link[2])
		}
	}
}

func TestLinksFromTheCodeToTheManual(t *testing.T) {
	for _, source := range projectFiles(t, "*/*.go", "*/*/*.go", "*/*/*/*.go", "*/*/*/*/*.go") {
		for _, link := range pageInCode.FindAllStringSubmatch(projectText(t, source), -1) {
			wantTarget(t, source, link[1], link[2])
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	_, table, _ := strings.Cut(projectText(t, "README.md"), "\n## Manual\n")
	for _, page := range projectFiles(t, "docs/*.md") {
		if !strings.Contains(table, "]("+page+")") {
			t.Errorf("the README's table lacks %s", page)
		}
	}
}
