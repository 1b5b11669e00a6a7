package history

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
)

// version returns the database's format version. It is read in each transaction that
// needs it, as another process may upgrade the database at any time. Appending to a
// conversation and exporting one do not need it.
//
// A database that names no version, or whose version is damaged, counts as current,
// for then nothing unknown is taken for damage and removed.
func (t *tx) version() (int, error) {
	if t.knownVersion != 0 {
		return t.knownVersion, nil
	}
	version, err := record.ReadVersion(t.Reader)
	if err != nil && !errkind.IsDamage(err) {
		return 0, err
	}
	if version == 0 {
		version = record.CurrentVersion
	}
	t.knownVersion = version
	return version, nil
}

// requireVersion2 must be called before writing what version 1 has no room for. Its
// error names what, and the command that upgrades the database.
func (t *tx) requireVersion2(what string) error {
	version, err := t.version()
	if err != nil || version >= record.Version2 {
		return err
	}
	return fmt.Errorf("%s: %w", what, &schema.VersionError{Found: version, Supported: record.CurrentVersion})
}

// allowOptional fails a record with optional fields if the database is version 1, which has none.
func (t *tx) allowOptional() error {
	version, err := t.version()
	if version == record.Version1 {
		return fmt.Errorf("%w field", record.ErrUnknown)
	}
	return err
}

// classify turns a [*store.NewerError] into damage if the database is version 1, to
// which no release adds anything, and into a [*store.KeyError] if it is encrypted. Records are
// decoded where neither can be read, in the midst of a scan, so this is settled when their error comes back.
func (t *tx) classify(err error) error {
	newer, ok := errors.AsType[*store.NewerError](err)
	if !ok {
		return err
	}
	version, versionErr := t.version()
	if versionErr != nil {
		return versionErr
	}
	if version == record.Version1 {
		return &store.CorruptError{Conversation: newer.Conversation, Err: newer.Err}
	}
	return cmp.Or(record.CheckPlain(t.Reader), err)
}
