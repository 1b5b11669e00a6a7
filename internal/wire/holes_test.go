package wire

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestManualListsEveryHole(t *testing.T) {
	find := func(name, pattern string) []string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		var holes []string
		for _, found := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			holes = append(holes, string(found[1]))
		}
		return holes
	}
	inCode := find("holes.go", `jsonx\.Hole = "(\w+)"`)
	inManual := find("../../docs/file-format.md", "(?m)^\\|[^|]*\\| `\\$(\\w+)` \\|")
	if len(inCode) == 0 || !slices.Equal(inCode, inManual) {
		t.Errorf("the code has %v\nthe manual has %v", inCode, inManual)
	}
}
