package bolt

import (
	"errors"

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
	_, newerFeature := errors.AsType[*store.NewerError](err)
	if newerVersion || newerFeature {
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
}

func (v *versionEvidence) noteSeen(key []byte) {
	if !v.version2 {
		v.version2 = record.ImpliesVersion2(key)
	}
}

func (v *versionEvidence) noteCopied(key []byte) {
	v.noteSeen(key)
	if string(key) == record.VersionKey {
		v.copied = true
	}
}

// restore gives the copy the version that the keys imply, if the file's own was lost.
func (v *versionEvidence) restore(b *builder) error {
	if v.copied {
		return nil
	}
	entry := record.VersionEntry(record.Version1)
	if v.version2 {
		entry = record.VersionEntry(record.Version2)
	}
	return b.add(entry.Key, pages.Encode(entry.Key, entry.Value))
}
