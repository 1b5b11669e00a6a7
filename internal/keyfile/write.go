package keyfile

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf8"
)

// Create writes a new key file that only its user can read, with the database's key.
func Create[K Key](path string, key K) error {
	err := write(path, os.O_CREATE|os.O_EXCL, formatLine(key, ""))
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: exists already, and is never overwritten", path)
	}
	if err != nil {
		return err
	}
	// A key that a power loss takes, takes the data with it. Not every system can sync a directory.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close())
	}
	return nil
}

// Add adds the key of an owner who has none. It only appends, so no key can be lost.
func Add[K Key](path string, key K, owner string) error {
	file, err := Read[K](path)
	if err != nil {
		return err
	}
	if len(file[owner]) > 0 {
		return fmt.Errorf("key file %s: it has a key for %q already", path, owner)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !utf8.Valid(saved) || bytes.Contains(saved, []byte{0}) {
		return fmt.Errorf("key file %s: save it as UTF-8 before adding to it", path)
	}
	line := formatLine(key, owner)
	if !bytes.HasSuffix(saved, []byte("\n")) {
		line = "\n" + line
	}
	return write(path, os.O_APPEND, line)
}

func write(path string, flag int, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Sync(), f.Close())
}

func formatLine[K Key](key K, owner string) string {
	secret := [32]byte(key)
	line := hex.EncodeToString(secret[:])
	if owner != "" {
		line += " " + strconv.Quote(owner)
	}
	return line + "\n"
}
