package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/store/bolt"
)

type salvager struct {
	*app
	into     string
	scavenge bool
}

// salvagedJSON is what salvage --json prints.
type salvagedJSON struct {
	File          string      `json:"file"`
	Conversations int         `json:"conversations"`
	Uncertain     int         `json:"uncertain"`
	Damage        []faultJSON `json:"damage"`
	Lost          []faultJSON `json:"lost"`
	passedOver
}

func (a *app) salvageCommand() *cobra.Command {
	s := &salvager{app: a}
	cmd := &cobra.Command{
		Use:   "salvage --into NEW",
		Short: "Copy what is readable out of a damaged database",
		Long: `Copy all that is readable into a new database, and list what is not.

A lost turn is replaced by one that says so. The damaged file is never changed.
If there was damage the exit status is 1, and the copy is sound all the same.`,
		Example:           `  histctl salvage --db broken.db --into saved.db`,
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(s.salvage),
	}
	cmd.Flags().StringVar(&s.into, "into", "", "the `NEW` file, which must not exist")
	cmd.Flags().BoolVar(&s.scavenge, "scavenge", false, "also copy entries that may be outdated; deleted and redacted data can come back")
	a.jsonFlag(cmd)
	return cmd
}

func (s *salvager) salvage(ctx context.Context, _ []string) error {
	if s.into == "" {
		return usagef("missing --into")
	}
	if err := cmp.Or(s.checkFile("histctl replay --into NEW"), s.location().CheckPath(), checkNewFile(s.into)); err != nil {
		return err
	}
	if err := s.checkKey(ctx); err != nil {
		return err
	}
	if s.scavenge {
		s.warn(errors.New("with --scavenge, deleted and redacted data can come back: delete and redact it again in the copy"))
	}
	report, err := bolt.Salvage(ctx, string(s.location()), s.into, bolt.SalvageOptions{Scavenge: s.scavenge})
	if err != nil {
		return err
	}
	h, err := s.openEvenIfPlain(ctx, database.Location(s.into), database.Write)
	if err != nil {
		return s.notMended(err)
	}
	lost, err := h.Mend(ctx)
	passed, err := splitPassedOver(err)
	if err != nil {
		return s.notMended(err)
	}
	ids, err := database.IDs(ctx, h, "", 0)
	if err != nil {
		return err
	}
	return s.print(salvagedJSON{
		File: s.into, Conversations: len(ids), Uncertain: report.Uncertain,
		Damage: faultsJSON(report.Faults), Lost: faultsJSON(lost), passedOver: passed,
	})
}

// checkKey fails for a key that is missing or wrong, before anything is copied. Damage may keep it from telling.
func (s *salvager) checkKey(ctx context.Context) error {
	if _, err := s.keys(); err != nil {
		return err
	}
	_, err := s.openEvenIfPlain(ctx, s.location(), database.Read)
	if !errkind.IsLocked(err) {
		err = nil
	}
	return errors.Join(err, s.close())
}

func (s *salvager) notMended(err error) error {
	return fmt.Errorf("%s is copied, but not mended: %w", s.into, err)
}

func (s *salvager) print(done salvagedJSON) (err error) {
	if s.json {
		err = s.printJSON(done)
	} else {
		s.printFaults("damage: ", done.Damage)
		s.printFaults("lost: ", done.Lost)
		s.printPassedOver(done.passedOver)
		s.linef("%s: %s saved", done.File, words.Count(done.Conversations, "conversation"))
	}
	if done.Uncertain > 0 && !s.scavenge {
		s.notef("left out %s that may be outdated or deleted; --scavenge copies those too", words.Count(done.Uncertain, "entry"))
	}
	if len(done.Newer) > 0 {
		s.notef("what a newer histstore wrote is copied, but neither checked nor mended; salvage the copy with that release")
	}
	if err == nil && len(done.Damage)+len(done.Lost)+done.count()+done.Uncertain > 0 {
		return errReported
	}
	return err
}
