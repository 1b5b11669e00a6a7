package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
)

// upgradedJSON is what upgrade --json prints.
type upgradedJSON struct {
	DryRun bool `json:"dry_run"`
	history.Upgraded
}

func (a *app) upgradeCommand() *cobra.Command {
	var opts history.UpgradeOptions
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Bring the database to the current format version",
		Long: `Bring the database to the current format version. Nothing else does.

There is no way back, and histstore 1.0.0 can no longer use the database. So
update every program that shares it, and take a backup, first.

It works one conversation at a time, beside a running app. If it is stopped, the
database is fully usable, and running it again does the rest.

It also moves attachments out of their turns, so that each is stored once.
"histctl compact" then gives the room back.`,
		Example: `  histctl upgrade --dry-run
  histctl backup before.db && histctl upgrade`,
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(func(ctx context.Context, _ []string) error { return a.upgrade(ctx, opts) }),
	}
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "only show the version, and count")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) upgrade(ctx context.Context, opts history.UpgradeOptions) error {
	if a.owner != "" {
		return errWholeDatabase
	}
	h, err := a.openEvenIfPlain(ctx, a.location(), writeUnless(opts.DryRun))
	if err != nil {
		return err
	}
	done, err := h.Upgrade(ctx, opts)
	if done == (history.Upgraded{}) { // it did not get as far as the version
		return err
	}
	upgraded := did(opts.DryRun, "upgraded", "upgrade")
	conversations := words.Count(done.Conversations, "conversation")
	switch {
	case a.json:
		return errors.Join(err, a.printJSON(upgradedJSON{opts.DryRun, done}))
	case done.From < done.To:
		a.linef("%s: %s from format version %d to %d, with %s", a.location(), upgraded, done.From, done.To, conversations)
	case done.Conversations == 0 && err == nil:
		a.linef("%s: format version %d; nothing to upgrade", a.location(), done.To)
	default:
		a.linef("%s: format version %d; %s %s", a.location(), done.To, upgraded, conversations)
	}
	return err
}
