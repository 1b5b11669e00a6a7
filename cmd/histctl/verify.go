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

// faultJSON is a piece of damage.
type faultJSON struct {
	Conversation string `json:"conversation"` // empty if it cannot be placed in one
	Problem      string `json:"problem"`
}

// verifiedJSON is what verify --json prints.
type verifiedJSON struct {
	OK     bool        `json:"ok"`
	Faults []faultJSON `json:"faults"`
}

// faultsJSON describes each fault once, as several checks may meet the same.
func faultsJSON(errs []error) []faultJSON {
	faults, seen := []faultJSON{}, map[faultJSON]bool{}
	for _, err := range errs {
		fault := faultJSON{Problem: err.Error()}
		if damage, ok := errors.AsType[*store.CorruptError](err); ok {
			fault = faultJSON{damage.Conversation, damage.Err.Error()}
		}
		if !seen[fault] {
			faults, seen[fault] = append(faults, fault), true
		}
	}
	return faults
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

It lists the faults, and exits 1 if there are any. It changes nothing.`,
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
	found, err := a.findFaults(ctx)
	if _, damaged := errors.AsType[*store.CorruptError](err); damaged {
		found, err = append(found, err), nil
	}
	if err != nil && len(found) == 0 {
		return err
	}
	faults := faultsJSON(found)
	switch {
	case a.json:
		err = errors.Join(err, a.printJSON(verifiedJSON{len(faults) == 0, faults}))
	case len(faults) == 0:
		a.linef("%s: no faults", a.location())
	default:
		a.printFaults("", faults)
	}
	if len(faults) == 0 {
		return err
	}
	cure := "histctl salvage --into NEW copies what is readable"
	if a.location().IsPostgres() {
		cure = "histctl replay --into NEW copies the sound conversations"
	}
	return errors.Join(err, fmt.Errorf("%s: %s; %s", a.location(), words.Count(len(faults), "fault"), cure))
}

func (a *app) findFaults(ctx context.Context) (faults []error, err error) {
	s, err := a.openStore(ctx, a.location(), database.Read)
	if err != nil {
		return nil, err
	}
	h := a.history(s)
	if file, ok := s.(*bolt.Store); ok {
		if faults, err = file.Verify(ctx); err != nil {
			return faults, err
		}
	}
	more, err := h.Verify(ctx)
	return append(faults, more...), err
}
