package systemtest

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// release1 is the commit of histstore 1.0.0.
const release1 = "494ce6d8df87029daaa10db48c7e6357ee32eee2"

// programsDir holds the programs that the tests build, until TestMain removes it.
var programsDir string

var errNoHistory = errors.New("this checkout lacks the history of release 1.0.0")

// buildPrograms builds histctl as it is now, and histctl and testdata/app with release 1.0.0.
var buildPrograms = sync.OnceValue(func() (err error) {
	if _, err := run(projectRoot, "git", "cat-file", "-e", release1); err != nil {
		return fmt.Errorf("%w: %w", errNoHistory, err)
	}
	programsDir, err = os.MkdirTemp("", "histstore-programs-")
	if err != nil {
		return err
	}
	source := filepath.Join(programsDir, "source")
	if err := extractRelease1(source); err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(source, "app"), os.DirFS("testdata/app")); err != nil {
		return err
	}
	_, err = run(source, "go", "build", "-buildvcs=false", "-o", programsDir+"/old/", "./cmd/histctl", "./app")
	if err != nil {
		return err
	}
	_, err = run(projectRoot, "go", "build", "-buildvcs=false", "-o", programsDir+"/new/", "./cmd/histctl")
	return err
})

func extractRelease1(dir string) error {
	archive, err := run(projectRoot, "git", "archive", "--format=zip", release1)
	if err != nil {
		return err
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// run returns what a command prints. Its error has what the command complains of.
func run(dir, name string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("%s %q: %w: %s", name, args, err, &stderr)
	}
	return out, nil
}

// program returns the path of "old/histctl", "old/app" or "new/histctl". Without the
// history it skips the test, unless $HISTSTORE_REQUIRE_HISTORY is set.
func program(t *testing.T, name string) string {
	t.Helper()
	err := buildPrograms()
	if errors.Is(err, errNoHistory) && os.Getenv("HISTSTORE_REQUIRE_HISTORY") == "" {
		t.Skip(err)
	}
	must(t, err)
	return filepath.Join(programsDir, name)
}

// A histctl is one release's program, on one database.
type histctl struct {
	t        *testing.T
	path, db string
}

func bothReleases(t *testing.T, db string) (old, current histctl) {
	t.Helper()
	return histctl{t, program(t, "old/histctl"), db}, histctl{t, program(t, "new/histctl"), db}
}

func (h histctl) on(db string) histctl { return histctl{h.t, h.path, db} }

func (h histctl) try(args ...string) (string, error) {
	out, err := run(projectRoot, h.path, append([]string{"--db", h.db}, args...)...)
	return string(out), err
}

func (h histctl) run(args ...string) string {
	h.t.Helper()
	out, err := h.try(args...)
	must(h.t, err)
	return out
}
