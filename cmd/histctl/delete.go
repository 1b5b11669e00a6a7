package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
)

// deletedJSON is what rm --json and prune --json print.
type deletedJSON struct {
	DryRun  bool     `json:"dry_run"`
	Deleted []string `json:"deleted"`
}

func (a *app) rmCommand() *cobra.Command {
	var opts history.PruneOptions
	cmd := &cobra.Command{
		Use:   "rm {ID... | --owner OWNER --all}",
		Short: "Delete conversations, or all of an owner's",
		Long: `Delete conversations, or all of an owner's, and print their ids.

If one of the ids is unknown, nothing is deleted. The bytes may remain in the
file until "histctl compact".`,
		Example: `  histctl rm support-42
  histctl rm --owner ann --all --dry-run`,
		Args:              operands("[ID...]"),
		ValidArgsFunction: a.completeIDs,
	}
	cmd.RunE = a.run(func(ctx context.Context, ids []string) error {
		switch {
		case opts.All == (len(ids) > 0):
			return usagef("give either ids, or --owner OWNER --all")
		case !opts.All:
			return a.rm(ctx, ids, opts.DryRun)
		case a.owner == "":
			return usagef("--all needs --owner")
		}
		return a.prune(ctx, opts)
	})
	cmd.Flags().BoolVar(&opts.All, "all", false, "delete every conversation of --owner")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "only say what would be deleted")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) rm(ctx context.Context, ids []string, dryRun bool) error {
	h, err := a.open(ctx, writeUnless(dryRun))
	if err != nil {
		return err
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	for _, id := range ids {
		if err := checkWholeID(ctx, h, id); err != nil {
			return err
		}
	}
	if dryRun {
		return a.printDeleted(ids, dryRun)
	}
	for i, id := range ids {
		if err := h.Conversation(id).Delete(ctx); err != nil {
			return errors.Join(err, a.printDeleted(ids[:i], dryRun))
		}
	}
	return a.printDeleted(ids, dryRun)
}

func (a *app) pruneCommand() *cobra.Command {
	var opts history.PruneOptions
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Delete conversations that have long been idle",
		Long: `Delete the conversations whose last append is older than AGE, and print their ids.

The bytes may remain in the file until "histctl compact".`,
		Example:           `  histctl prune --older-than 90d --dry-run`,
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			if opts.OlderThan == 0 {
				return usagef("missing --older-than")
			}
			return a.prune(ctx, opts)
		}),
	}
	cmd.Flags().Var(funcValue(func(text string) (err error) {
		opts.OlderThan, err = parseAge(text)
		return err
	}), "older-than", "the `AGE`, in hours, days or weeks: 12h, 90d, 2w")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "only say what would be deleted")
	a.jsonFlag(cmd)
	return cmd
}

// ageUnits has no "m": someone who means six months by 6m would lose all but the last six minutes.
var ageUnits = map[string]time.Duration{"s": time.Second, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}

func parseAge(text string) (time.Duration, error) {
	errBadAge := errors.New("want a whole number above zero and one of s, min, h, d, w, such as 90d")
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	unit, known := ageUnits[text[len(digits):]]
	n, err := strconv.ParseInt(digits, 10, 64)
	if !known || err != nil {
		return 0, errBadAge
	}
	if n <= 0 || n > math.MaxInt64/int64(unit) {
		return 0, errBadAge
	}
	return time.Duration(n) * unit, nil
}

func (a *app) prune(ctx context.Context, opts history.PruneOptions) error {
	h, err := a.open(ctx, writeUnless(opts.DryRun))
	if err != nil {
		return err
	}
	ids, err := h.Prune(ctx, opts)
	return cmp.Or(a.printDeleted(ids, opts.DryRun), err)
}

func (a *app) printDeleted(ids []string, dryRun bool) (err error) {
	if a.json {
		err = a.printJSON(deletedJSON{dryRun, list(ids)})
	} else {
		for _, id := range ids {
			a.linef("%s", id)
		}
		a.notef("%s %s", did(dryRun, "deleted", "delete"), words.Count(len(ids), "conversation"))
	}
	if len(ids) > 0 && !dryRun {
		a.noteRemains()
	}
	return err
}

// noteRemains says where deleted or redacted bytes may still be.
func (a *app) noteRemains() {
	if a.location().IsPostgres() {
		a.notef("the removed bytes may remain in Postgres until VACUUM (FULL, ANALYZE), and in its log and backups")
	} else {
		a.notef("the removed bytes may remain in the file until histctl compact, and in backups")
	}
}

// did is the verb for what a command did, or in a dry run would do.
func did(dryRun bool, past, verb string) string {
	if dryRun {
		return "would " + verb
	}
	return past
}
