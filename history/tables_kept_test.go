package history

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

// laterTables are the rows that release 1.1.0 never writes. A table that a later release
// adds goes here too, and needs a new database under testdata, as those are never written again.
var laterTables = []string{"optional primary tables", "optional derived tables", "global optional derived tables"}

func TestKeptDatabasesHoldEveryTable(t *testing.T) {
	for name, alsoAbsent := range map[string][]string{
		"plain.db":       {"data keys", "required features"},
		"encrypted.db":   nil,
		"interrupted.db": nil,
	} {
		want := slices.Sorted(slices.Values(slices.Concat(laterTables, alsoAbsent)))
		got := absentTables(t, filepath.Join("..", "testdata", "v2", "release-1.1", name))
		if d := cmp.Diff(want, got); d != "" {
			t.Errorf("the tables that %s lacks (-want +got):\n%s", name, d)
		}
	}
}

// absentTables returns the sorted names of the tables in which a database has no key. It opens a copy.
func absentTables(t *testing.T, path string) []string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	copied := filepath.Join(t.TempDir(), "copy.db")
	if err := os.WriteFile(copied, data, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := bolt.Open(copied, bolt.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()

	known := registryOf(record.Version2)
	hasKey := map[*table]bool{}
	err = file.View(t.Context(), func(r store.Reader) error {
		return r.Scan(store.Range{KeysOnly: true}, func(key, _ []byte) bool {
			hasKey[known.find(key)] = true
			return true
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	var absent []string
	for _, row := range known.tables {
		if !hasKey[row] {
			absent = append(absent, row.name)
		}
	}
	slices.Sort(absent)
	return absent
}
