package interop

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// node runs a script in this directory, and returns what it prints. A script that throws fails the test.
func node(t *testing.T, stdin string, script string, args ...string) string {
	t.Helper()
	if _, err := os.Stat("node_modules"); err != nil {
		if os.Getenv("HISTSTORE_REQUIRE_NODE") != "" {
			t.Fatal(err)
		}
		t.Skip("run npm ci first")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "node", append([]string{script}, args...)...)
	cmd.Env = append(os.Environ(), "OPENAI_AGENTS_DISABLE_TRACING=1")
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("node %s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}
