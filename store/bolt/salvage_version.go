package bolt

import (
	"errors"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// checkNotNewer refuses a file that needs a later release. An unreadable version is
// only one more thing to salvage.
func checkNotNewer(r store.Reader) error {
	err := schema.Check(r)
	_, newerVersion := errors.AsType[*schema.VersionError](err)
	if newerVersion || errkind.IsNewer(err) {
		return err
	}
	return nil
}

// versionEvidence is what a salvage learns of the file's format version. The copy must
// have the same one: older programs cannot open a newer one, and in an older one the
// data of later releases would be taken for damage.
type versionEvidence struct {
	copied   bool // the version itself was readable
	version2 bool // some key was seen that version 1 does not have

	requiresCopied bool // the required features were readable
	encrypted      bool // a data key or a sealed header was copied
}

func (v *versionEvidence) noteSeen(key []byte) {
	if !v.version2 {
		v.version2 = record.ImpliesVersion2(key)
	}
}

func (v *versionEvidence) noteCopied(key, stored []byte) {
	v.noteSeen(key)
	switch {
	case string(key) == record.VersionKey:
		v.copied = true
	case string(key) == record.RequiresKey:
		v.requiresCopied = true
	case record.IsDataKey(key):
		v.encrypted = true
	case record.IsHeaderKey(key):
		header, _ := pages.Decode(key, stored)
		v.encrypted = v.encrypted || record.IsSealed(header)
	}
}

// restore gives the copy the version and the features that the keys imply, if the file's own were lost.
func (v *versionEvidence) restore(b *builder) error {
	add := func(e store.Entry) error { return b.add(e.Key, pages.Encode(e.Key, e.Value)) }
	if v.encrypted && !v.requiresCopied {
		if err := add(record.EncryptionEntry()); err != nil {
			return err
		}
	}
	switch {
	case v.copied:
		return nil
	case v.version2 || v.encrypted:
		return add(record.VersionEntry(record.Version2))
	}
	return add(record.VersionEntry(record.Version1))
}
