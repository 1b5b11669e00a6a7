package fingerprint

import (
	"strings"
	"testing"
	"testing/fstest"
)

const (
	add = "// add adds.\nfunc add(a, b int) int {\n\tif a > 0xFF {\n\t\treturn a\n\t}\n\treturn sum(a, b)\n}\n"
	say = "//go:noinline\nfunc (t T) say() { fmt.Println(\"a b\", `c\n d`) }\n"

	inits = "func init() { one() }\nfunc init() { two() }\n"
	vars  = "var a = next()\nvar b = next()\n"
	base  = "//go:build linux\n\npackage p\n\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\n" + add + say + inits + vars +
		"var c = 1\nconst (\n\tx = iota\n\ty\n)\ntype G[P *C,] int\n"
)

func of(t *testing.T, files fstest.MapFS) string {
	t.Helper()
	fp, err := Of(files)
	if err != nil {
		t.Fatal(err)
	}
	return fp
}

func ofSource(t *testing.T, src string) string {
	t.Helper()
	return of(t, fstest.MapFS{"p.go": {Data: []byte(src)}})
}

func TestEdits(t *testing.T) {
	// Pinned, as it must be the same in every process and every release.
	const want = "fp-6d090b40db2629ef212ff659"
	for _, c := range []struct {
		name, old, new string
		changes        bool
	}{
		{"nothing", "p", "p", false},
		{"comment", "// add adds.", "/* Sums.\n*/", false},
		{"comment inside", "return a\n", "return /* so */ a // early\n", false},
		{"one line", "{\n\t\treturn a\n\t}\n\treturn", "{ return a }; return", false},
		{"trailing comma", "sum(a, b)", "sum(\na,\nb,\n)", false},
		{"what gofmt undoes", "a > 0xFF", "(a>0XFF)", false},
		{"line ends", "\n", "\r\n", false},
		{"order of functions", add + say, say + add, false},
		{"order of imports", "import (\n\t\"fmt\"\n\t\"os\"\n)", "import \"os\"\n\nimport \"fmt\"", false},
		{"order of plain variables", vars + "var c = 1\n", "var c = 1\n" + vars, false},

		{"operator", "a > 0", "a >= 0", true},
		{"name", "sum(a, b)", "sum(b, a)", true},
		{"space in a string", `"a b"`, `"a  b"`, true},
		{"space in a raw string", "c\n d", "c\nd", true},
		{"line break that ends a statement", "return a\n", "return\na\n", true},
		{"directive", "//go:noinline", "//go:nosplit", true},
		{"directive moved", add + "//go:noinline\n", "//go:noinline\n" + add, true},
		{"directive at the end", "] int\n", "] int\n//go:generate x\n", true},
		{"directive among imports", "import (", "//go:generate x\nimport (", true},
		{"build constraint", "linux", "darwin", true},
		{"package", "package p", "package q", true},
		{"import", `"fmt"`, `"other/fmt"`, true},
		{"import name", `"os"`, `_ "os"`, true},
		{"order of init functions", inits, "func init() { two() }\nfunc init() { one() }\n", true},
		{"order of initializers", vars, "var b = next()\nvar a = next()\n", true},
		{"order of constants", "x = iota\n\ty", "y = iota\n\tx", true},
		{"the comma that makes a type generic", "*C,]", "*C]", true},
	} {
		if !strings.Contains(base, c.old) {
			t.Fatalf("%s: the edit does not apply", c.name)
		}
		if got := ofSource(t, strings.ReplaceAll(base, c.old, c.new)); (got != want) != c.changes {
			t.Errorf("%s: fingerprint %s, was %s", c.name, got, want)
		}
	}
}

func TestWhatIsNotPlainGoCounts(t *testing.T) {
	const cgo = "package p\n// #define N 1\nimport \"C\"\n"
	if ofSource(t, cgo) == ofSource(t, strings.Replace(cgo, "1", "2", 1)) {
		t.Error("a cgo preamble does not count")
	}
	if of(t, fstest.MapFS{"d/prompt.txt": {Data: []byte("a b")}}) == of(t, fstest.MapFS{"d/prompt.txt": {Data: []byte("a  b")}}) {
		t.Error("another file does not count")
	}
	if fp := of(t, fstest.MapFS{}); fp != "" {
		t.Errorf("no files have the fingerprint %s", fp)
	}
}
