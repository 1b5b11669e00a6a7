package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

// faultJSON is a piece of damage, or of data that needs a newer histstore.
type faultJSON struct {
	Conversation string `json:"conversation"` // empty if it cannot be placed in one
	Problem      string `json:"problem"`
}

// verifiedJSON is what verify --json prints.
type verifiedJSON struct {
	OK     bool        `json:"ok"`
	Faults []faultJSON `json:"faults"`
	Newer  []faultJSON `json:"newer,omitempty"`
}

func describeFault(err error) faultJSON {
	if damage, ok := errors.AsType[*store.CorruptError](err); ok {
		return faultJSON{damage.Conversation, damage.Err.Error()}
	}
	if newer, ok := errors.AsType[*store.NewerError](err); ok {
		return faultJSON{newer.Conversation, newer.Err.Error()}
	}
	return faultJSON{Problem: err.Error()}
}

// faultsJSON describes each fault once, as several checks may meet the same.
func faultsJSON(errs []error) []faultJSON {
	faults := []faultJSON{}
	seen := map[faultJSON]bool{}
	for _, err := range errs {
		fault := describeFault(err)
		if !seen[fault] {
			faults = append(faults, fault)
			seen[fault] = true
		}
	}
	return faults
}

// splitNewer divides the error of Verify or Mend into what they passed over as
// written by a newer histstore, and the rest.
func splitNewer(err error) (newer []error, rest error) {
	joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err)
	if !ok {
		return nil, err
	}
	for _, one := range joined.Unwrap() {
		if _, isNewer := errors.AsType[*store.NewerError](one); !isNewer {
			return nil, err
		}
	}
	return joined.Unwrap(), nil
}

func (a *app) printFaults(prefix string, faults []faultJSON) {
	for _, f := range faults {
		if f.Conversation == "" {
			a.linef("%s%s", prefix, f.Problem)
		} else {
			a.linef("%sconversation %q: %s", prefix, f.Conversation, f.Problem)
		}
	}
}

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the whole database for damage",
		Long: `Check the file's pages, each checksum, gaps in seq, headers, indexes and ids.

It lists the faults, and exits 1 if there are any. It changes nothing.
What only a newer histstore can check is listed apart, and also exits 1.`,
		Example:           `  histctl verify --db chat.db`,
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(a.verify),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) verify(ctx context.Context, _ []string) error {
	if a.owner != "" {
		return errWholeDatabase
	}
	found, newer, err := a.findFaults(ctx)
	if _, damaged := errors.AsType[*store.CorruptError](err); damaged {
		found = append(found, err)
		err = nil
	}
	if err != nil && len(found) == 0 {
		return err
	}
	return errors.Join(err, a.printVerified(faultsJSON(found), faultsJSON(newer)))
}

func (a *app) findFaults(ctx context.Context) (faults, newer []error, err error) {
	s, err := a.openStore(ctx, a.location(), database.Read)
	if err != nil {
		return nil, nil, err
	}
	h := a.history(s)
	if file, ok := s.(*bolt.Store); ok {
		faults, err = file.Verify(ctx)
		if err != nil {
			return faults, nil, err
		}
	}
	more, err := h.Verify(ctx)
	newer, err = splitNewer(err)
	return append(faults, more...), newer, err
}

// printVerified returns an error, with advice, unless all is well.
func (a *app) printVerified(faults, newer []faultJSON) error {
	var errs []error
	ok := len(faults) == 0 && len(newer) == 0
	switch {
	case a.json:
		errs = append(errs, a.printJSON(verifiedJSON{ok, faults, newer}))
	case ok:
		a.linef("%s: no faults", a.location())
	default:
		a.printFaults("", faults)
		a.printFaults("newer: ", newer)
	}
	if len(faults) > 0 {
		cure := "histctl salvage --into NEW copies what is readable"
		if a.location().IsPostgres() {
			cure = "histctl replay --into NEW copies the sound conversations"
		}
		errs = append(errs, fmt.Errorf("%s: %s; %s", a.location(), words.Count(len(faults), "fault"), cure))
	}
	if len(newer) > 0 {
		errs = append(errs, fmt.Errorf("%s: some of it was written by a newer histstore, and only that can check it", a.location()))
	}
	return errors.Join(errs...)
}
