package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/database"
)

// compactedJSON is what compact --json prints.
type compactedJSON struct {
	Before int64 `json:"bytes_before"`
	After  int64 `json:"bytes_after"`
}

func (a *app) compactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Give space back, and erase what was removed",
		Long: `Replace the file, atomically, with one that holds nothing deleted or redacted.

It is safe beside a running app, which waits meanwhile. It needs room for the
new file beside the old.`,
		Example:           `  histctl rm support-42 && histctl compact`,
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(a.compact),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) compact(ctx context.Context, _ []string) error {
	s, err := a.openFile(ctx, database.Write, "VACUUM (FULL, ANALYZE) histstore")
	if err != nil {
		return err
	}
	before, after, err := s.Compact(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(compactedJSON{before, after})
	}
	a.linef("%s: %s, was %s", a.location(), words.Size(after), words.Size(before))
	return nil
}
