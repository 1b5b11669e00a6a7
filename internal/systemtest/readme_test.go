package systemtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/histstore/histstore/provider"
)

const projectRoot = "../.."

// readmeBlocks returns the README's code in a language.
func readmeBlocks(t *testing.T, language string) string {
	t.Helper()
	readme, err := os.ReadFile(filepath.Join(projectRoot, "README.md"))
	must(t, err)
	var code string
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(readme, -1) {
		code += string(block[1])
	}
	if code == "" {
		t.Fatalf("the README has no %s", language)
	}
	return code
}

func output(t *testing.T, dir string, env []string, name string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, &stderr)
	}
	return out
}

func TestReadmeCommands(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS(filepath.Join(projectRoot, "testdata"))))
	output(t, projectRoot, nil, "go", "build", "-o", dir, "./cmd/histctl")
	env := []string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH"), "HISTCTL_DB=" + filepath.Join(dir, "history.db")}

	for line := range strings.Lines(readmeBlocks(t, "sh")) {
		switch {
		case strings.HasPrefix(line, "go test"): // that is what is running
		case strings.HasPrefix(line, "go run"):
			if findings, err := provider.Lint(provider.Anthropic, output(t, projectRoot, env, "sh", "-c", line)); err != nil || len(findings) > 0 {
				t.Errorf("%s: %v, %v", line, findings, err)
			}
		default:
			output(t, dir, env, "sh", "-c", line)
		}
	}
}

// readmeProgram supplies what the README's Go leaves to the app, and plays Anthropic.
const readmeProgram = `package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

var ctx, model, other, prompt, tools = context.Background(), "claude", "mistral", "Be brief.", []canonical.Tool{{Name: "weather"}}

func run(canonical.Block) string { return "It pours." }

func post([]byte) (*http.Response, error) {
	const answer = "{\"type\":\"message\",\"content\":[{\"type\":\"tool_use\",\"id\":\"a\",\"name\":\"weather\",\"input\":{}}]}"
	return &http.Response{Body: io.NopCloser(strings.NewReader(answer))}, nil
}

func main() {
README
	if err != nil {
		panic(err)
	}
	os.Stdout.Write(req.Body)
}
`

func TestReadmeGo(t *testing.T) {
	dir := t.TempDir()
	source := filepath.Join(dir, "main.go")
	program := filepath.Join(dir, "app.exe")
	must(t, os.WriteFile(source, []byte(strings.Replace(readmeProgram, "README", readmeBlocks(t, "go"), 1)), 0o600))
	output(t, projectRoot, nil, "go", "build", "-o", program, source)

	body := output(t, dir, nil, program)
	if findings, err := provider.Lint(provider.Mistral, body); err != nil || len(findings) > 0 || !strings.Contains(string(body), "It pours.") {
		t.Errorf("%s: %v, %v", body, findings, err)
	}
}
