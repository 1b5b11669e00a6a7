// Package keyfile reads and writes the files that hold an app's encryption keys.
//
// Each line is a key as 64 hex digits, and then the owner whose key it is, or nothing
// for the database's. An owner may be in double quotes. A line that begins with # is a comment.
package keyfile

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/histstore/histstore/internal/textfile"
)

// A Key is 32 bytes. Its type is that of package encrypted, which imports this one.
type Key interface{ ~[32]byte }

// A File is the keys of each owner, in the order of their lines. The database's are those of "".
type File[K Key] map[string][]K

// For returns an owner's own keys, and then the database's.
func (f File[K]) For(owner string) []K {
	if len(f[owner]) == 0 || owner == "" {
		return f[""]
	}
	return slices.Concat(f[owner], f[""])
}

// Read reads a key file, which must have a key for the database. No error quotes the file.
func Read[K Key](path string) (File[K], error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parse[K](path, text)
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("key file: %w", err)
	}
	defer f.Close() //nolint:errcheck // only read
	text, err := textfile.ReadAll(f)
	if err != nil {
		return "", fmt.Errorf("key file %s: %w", path, err)
	}
	return string(text), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func parse[K Key](path, text string) (File[K], error) {
	file := File[K]{}
	for i, line := range strings.Split(lineEnds.Replace(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		key, owner, err := parseLine(line)
		if err != nil {
			return nil, fmt.Errorf("key file %s: line %d: %w", path, i+1, err)
		}
		file[owner] = append(file[owner], K(key))
	}
	if len(file[""]) == 0 {
		return nil, fmt.Errorf("key file %s: it has no key for the database, which is a line with no owner", path)
	}
	return file, nil
}

func parseLine(line string) (key [32]byte, owner string, err error) {
	digits := strings.Fields(line)[0]
	decoded, err := hex.DecodeString(digits)
	if err != nil || len(decoded) != len(key) {
		return key, "", errors.New("it does not begin with a key of 64 hex digits; histctl keygen makes one")
	}
	owner = strings.TrimSpace(line[len(digits):])
	switch {
	case !utf8.ValidString(owner):
		return key, "", errors.New("it is not UTF-8")
	case strings.HasPrefix(owner, `"`):
		owner, err = strconv.Unquote(owner)
		if err != nil || owner == "" {
			return key, "", errors.New("the owner in double quotes is empty or malformed")
		}
	case strings.ContainsFunc(owner, unicode.IsSpace) || strings.HasPrefix(owner, "#"):
		return key, "", errors.New("more follows the key than one owner: give a comment a line of its own, or put the owner in double quotes")
	}
	return [32]byte(decoded), owner, nil
}
