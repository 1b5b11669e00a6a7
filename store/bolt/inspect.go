package bolt

import (
	"errors"

	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// An inspection is a file that nobody is writing, mapped and read without bbolt.
type inspection struct {
	pages.Inspection
	snapshot snapshot // of the last commit, with its journal
	mapping  []byte
}

// inspect maps the file at path. The caller must close the result.
func inspect(path string) (*inspection, error) {
	mapping, err := mapPath(path)
	if err != nil {
		return nil, err
	}
	in := &inspection{mapping: mapping}
	if err := guarded(path, in.read); err != nil {
		return nil, errors.Join(err, in.close())
	}
	return in, nil
}

func (in *inspection) read() (err error) {
	in.Inspection, err = pages.Inspect(in.mapping)
	if err != nil {
		return err
	}
	in.snapshot.Snapshot = in.LastCommit
	in.snapshot.journal, err = readJournal(&in.LastCommit)
	// Without the journal no conversation is known to be current, so its loss is fatal.
	if in.Fatal == nil {
		in.Fatal = err
	} else {
		in.AddFault(err)
	}
	return nil
}

func (in *inspection) close() error { return unmapFile(in.mapping) }
