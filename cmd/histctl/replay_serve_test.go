//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestServeSeveral(t *testing.T) {
	file := filepath.Join(t.TempDir(), "sub.json")
	check(t, os.WriteFile(file, []byte(`[{"role":"user","content":"Search"},{"role":"assistant","content":"Found it."}]`), 0o600))
	for _, c := range []struct {
		db, want string
		args     []string
	}{
		{withTrip(t), "played turn 2 of " + file + "\nnever played: turns 3, 6, 8 of trip\n", []string{"trip", file}},
		{filepath.Join(t.TempDir(), "none.db"), "played turn 2\n", []string{file}},
	} {
		cmd, stderr := command(t, c.db, append([]string{"replay", "--serve", ":0"}, c.args...)...)
		stdout := must(cmd.StdoutPipe())
		check(t, cmd.Start())
		url := strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
		resp, err := http.Post(url+"/v1/chat/completions", "application/json", strings.NewReader(`{"messages":[{"role":"user","content":"Search"}]}`))
		check(t, err)
		if answer := string(must(io.ReadAll(resp.Body))); !strings.Contains(answer, "Found it.") {
			t.Errorf("answer: %s", answer)
		}
		check(t, resp.Body.Close())
		check(t, cmd.Process.Signal(os.Interrupt))
		check(t, cmd.Wait())
		if !strings.HasSuffix(stderr.String(), c.want) {
			t.Errorf("stderr %q, want it to end in %q", stderr, c.want)
		}
	}
}
