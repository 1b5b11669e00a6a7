package record

import (
	"fmt"
	"strconv"

	"github.com/histstore/histstore/store"
)

// The format versions.
const (
	Version1 = 1
	Version2 = 2
	// CurrentVersion is the version of a new database.
	CurrentVersion = Version2
)

const (
	// VersionKey holds the database's format version, in decimal.
	VersionKey = "\x00version"
	// RequiresKey names the features that a program must have to use the database at all.
	RequiresKey = "\x00requires"
)

// ReadVersion returns a database's format version, or zero if it names none.
func ReadVersion(r store.Reader) (int, error) {
	text, err := r.Get([]byte(VersionKey))
	if text == nil || err != nil {
		return 0, err
	}
	version, err := strconv.Atoi(string(text))
	if err != nil || version < Version1 {
		return 0, &store.CorruptError{Err: fmt.Errorf("format version is %.20q", text)}
	}
	return version, nil
}

// VersionEntry returns the write that sets a database's format version.
func VersionEntry(version int) store.Entry {
	return store.Entry{Key: []byte(VersionKey), Value: []byte(strconv.Itoa(version))}
}

// VersionMarkKey returns the key that says a conversation is in a database of version 2.
// The marks lie all over a file, so they tell its version when VersionKey is lost to damage.
func VersionMarkKey(id string) []byte { return Key(id, VersionMarks, "") }

// ImpliesVersion2 reports whether key shows that its database is not version 1.
func ImpliesVersion2(key []byte) bool {
	id, table, _ := SplitKey(key)
	if id == Global {
		return string(key) == RequiresKey
	}
	return table == VersionMarks
}
