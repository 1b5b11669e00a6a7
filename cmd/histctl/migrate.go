package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/migrations"
)

type migrator struct {
	*app
	options migrations.Options
	mapFile string
	listed  []migrations.Stored // for --json
	added   int
}

// migratedJSON is what migrate --json prints.
type migratedJSON struct {
	DryRun        bool                `json:"dry_run"`
	Summary       migrations.Summary  `json:"summary"`
	Conversations []migrations.Stored `json:"conversations"`
}

func (a *app) migrateCommand() *cobra.Command {
	m := &migrator{app: a}
	legacy := slices.DeleteFunc(migrations.Sources(), func(s string) bool { return slices.Contains(names(targets()), s) })
	cmd := &cobra.Command{
		Use:   "migrate PATH...",
		Short: "Import in bulk, from other tools' logs too",
		Long: `Import files and directories in bulk, and give an account of the call ids.

It prints one conversation id a line, without those of sub-agents. It is safe to
run again, and never changes its sources. A bad file is named, and does not stop
the rest.` + columnsHelp + formatsHelp(", canonical,\n"+strings.Join(legacy, ", ")+"."),
		Example: `  histctl migrate ~/.claude/projects --dry-run
  histctl migrate old-chats/ --map ids.csv
  histctl migrate messages.csv --column conversation_id=dialog_id`,
		Args: operands("PATH..."),
		RunE: a.run(m.migrate),
	}
	fromFlag(cmd, &m.options.From)
	columnFlag(cmd, &m.options.Columns)
	cmd.Flags().BoolVar(&m.options.DryRun, "dry-run", false, "give the same account, and store nothing")
	cmd.Flags().StringVar(&m.mapFile, "map", "", "write each call's old and new id to `FILE`: .csv or .jsonl")
	a.jsonFlag(cmd)
	return cmd
}

func (m *migrator) migrate(ctx context.Context, paths []string) (err error) {
	if err := oneStdin(paths...); err != nil {
		return err
	}
	access := database.Create
	if m.options.DryRun {
		access = database.ReadOrEmpty
	}
	h, err := m.open(ctx, access)
	if err != nil {
		return err
	}
	closeMap, err := m.openMap(paths)
	if err != nil {
		return err
	}
	m.options.Progress = m.progress.update
	m.options.Stored = m.stored
	m.options.Warn = func(p *migrations.Problem) { m.warn(withColumnHint(p)) }
	m.options.Fail = func(p *migrations.Problem) { m.fail(withColumnHint(withFromHint(p))) }

	summary, err := migrations.Migrate(ctx, h, paths, m.options)
	if errors.Is(err, migrations.ErrIncomplete) {
		err = errReported
	}
	return errors.Join(err, closeMap(), m.print(summary))
}

func (m *migrator) stored(c migrations.Stored) {
	m.added += c.Added
	if m.json {
		m.listed = append(m.listed, c)
	} else if !c.SubAgent {
		m.linef("%s", c.ID)
	}
}

func (m *migrator) print(s migrations.Summary) error {
	if m.json {
		return m.printJSON(migratedJSON{m.options.DryRun, s, list(m.listed)})
	}
	m.notef("%s, %s, %s, %s", words.Count(s.Files, "file"), words.Count(s.Conversations, "conversation"), words.Count(s.Turns, "turn"), words.Count(s.Calls, "call"))
	m.notef("ids: %d missing, %d reused, %d rewritten", s.MissingIDs, s.ReusedIDs, s.RewrittenIDs)
	m.notef("%s with no result, %s with no call", words.Count(s.Unanswered, "call"), words.Count(s.Orphans, "result"))
	for _, reason := range slices.Sorted(maps.Keys(s.Skipped)) {
		m.notef("skipped %d: %s", s.Skipped[reason], reason)
	}
	if s.Failed > 0 {
		m.notef("failed: %d, named above", s.Failed)
	}
	if m.options.DryRun {
		m.notef("dry run: nothing was stored")
	} else {
		m.notef("stored %s", words.Count(m.added, "new turn"))
	}
	return nil
}
