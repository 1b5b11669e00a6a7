package migrations

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/provider"
)

// This file says what becomes of a file that is not read.

// These are for files that may hold a history, and say how to get at it.
var (
	errSQLite = errors.New(`this is a SQLite database. Dump its messages as JSON, and give that: sqlite3 -json FILE "SELECT * FROM TABLE ORDER BY rowid" > rows.json`)
	errTar    = errors.New("this is a tar archive: unpack it, and give the directory")
)

func isSQLite(start string) bool { return strings.HasPrefix(start, "SQLite format 3\x00") }

func isTar(start string) bool {
	const magicAt = 257
	return len(start) > magicAt && strings.HasPrefix(start[magicAt:], "ustar") && strings.Contains(start[:magicAt], "\x00")
}

// needsAnotherStep reports whether err is for a file that may hold a history, and says how to get at that.
// Tools keep such files of their own among their logs.
func needsAnotherStep(err error) bool {
	causes := []error{errSQLite, errTar, errZipInStream, errNothingInZip, errSpreadsheet, errUnknownColumns}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// sidecars are the endings of what the tools keep beside their histories.
var sidecars = []string{"sessions-index.json", ".meta.json", "logs.json", "settings.json"}

// holdsNoHistory reports whether err only means that there is nothing to migrate in f.
func (f file) holdsNoHistory(err error) bool {
	switch {
	case errors.Is(err, errNoMessages):
		return true
	case !f.walked:
		return false
	case errors.Is(err, errEmpty):
		return true
	}
	name := uncompressedName(f.path)
	undetected := errors.Is(err, provider.ErrUndetected)
	// A file that is named as a history is taken for one, so that a broken one is not passed over.
	if slices.Contains([]string{".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".zip"}, filepath.Ext(name)) {
		isSidecar := slices.ContainsFunc(sidecars, func(ending string) bool { return strings.HasSuffix(name, ending) })
		return undetected && isSidecar
	}
	return undetected || errors.Is(err, textfile.ErrNotJSON)
}

// uncompressedName returns a file's name in lower case, without the ending of its compression.
func uncompressedName(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst")
}
