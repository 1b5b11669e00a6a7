package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

// faultJSON is a piece of damage, or of data that needs a newer histstore or a key.
type faultJSON struct {
	Conversation string `json:"conversation"` // empty if it cannot be placed in one
	Problem      string `json:"problem"`
}

// verifiedJSON is what verify --json prints.
type verifiedJSON struct {
	OK     bool        `json:"ok"`
	Faults []faultJSON `json:"faults"`
	passedOver
}

// passedOver is what verify and salvage could not look into, although it may be sound.
type passedOver struct {
	Newer  []faultJSON `json:"newer,omitempty"`
	Locked []faultJSON `json:"locked,omitempty"` // its key is missing or wrong
}

func (p passedOver) count() int { return len(p.Newer) + len(p.Locked) }

func describeFault(err error) faultJSON {
	if damage, ok := errors.AsType[*store.CorruptError](err); ok {
		return faultJSON{damage.Conversation, damage.Err.Error()}
	}
	if newer, ok := errors.AsType[*store.NewerError](err); ok {
		return faultJSON{newer.Conversation, newer.Err.Error()}
	}
	if locked, ok := errors.AsType[*store.KeyError](err); ok {
		return faultJSON{locked.Conversation, locked.Err.Error()}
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

// splitPassedOver divides the error of Verify or Mend into what they passed over, and the rest.
func splitPassedOver(err error) (_ passedOver, rest error) {
	joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err)
	if !ok {
		return passedOver{}, err
	}
	var newer, locked []error
	for _, one := range joined.Unwrap() {
		switch {
		case errkind.IsNewer(one):
			newer = append(newer, one)
		case errkind.IsLocked(one):
			locked = append(locked, one)
		default:
			return passedOver{}, err
		}
	}
	return passedOver{faultsJSON(newer), faultsJSON(locked)}, nil
}

func (a *app) printPassedOver(p passedOver) {
	a.printFaults("newer: ", p.Newer)
	a.printFaults("locked: ", p.Locked)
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
What needs a newer histstore, or an owner's key, is listed apart, and also exits 1.`,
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
	found, passed, err := a.findFaults(ctx)
	if errkind.IsDamage(err) {
		found = append(found, err)
		err = nil
	}
	if err != nil && len(found) == 0 {
		return err
	}
	return errors.Join(err, a.printVerified(faultsJSON(found), passed))
}

func (a *app) findFaults(ctx context.Context) (faults []error, passed passedOver, err error) {
	s, err := a.openStore(ctx, a.location(), database.Read)
	if err != nil {
		return nil, passed, err
	}
	if file, ok := s.(*bolt.Store); ok {
		faults, err = file.Verify(ctx)
		if err != nil {
			return faults, passed, err
		}
	}
	h, err := a.history(ctx, a.location(), s)
	if err != nil {
		return faults, passed, err
	}
	more, err := h.Verify(ctx)
	passed, err = splitPassedOver(err)
	return append(faults, more...), passed, err
}

// printVerified returns an error, with advice, unless all is well.
func (a *app) printVerified(faults []faultJSON, passed passedOver) error {
	var errs []error
	ok := len(faults) == 0 && passed.count() == 0
	switch {
	case a.json:
		errs = append(errs, a.printJSON(verifiedJSON{ok, faults, passed}))
	case ok:
		a.linef("%s: no faults", a.location())
	default:
		a.printFaults("", faults)
		a.printPassedOver(passed)
	}
	if len(faults) > 0 {
		cure := "histctl salvage --into NEW copies what is readable"
		if a.location().IsPostgres() {
			cure = "histctl replay --into NEW copies the sound conversations"
		}
		errs = append(errs, fmt.Errorf("%s: %s; %s", a.location(), words.Count(len(faults), "fault"), cure))
	}
	if len(passed.Locked) > 0 {
		const cure = "if a rekey was stopped, run it again; if the key was destroyed on purpose, rm removes what is left"
		errs = append(errs, fmt.Errorf("%s: some of it needs a key that was not given; %s", a.location(), cure))
	}
	if len(passed.Newer) > 0 {
		errs = append(errs, fmt.Errorf("%s: some of it was written by a newer histstore, and only that can check it", a.location()))
	}
	return errors.Join(errs...)
}
