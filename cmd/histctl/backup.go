package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/database"
)

// checkNewFile refuses a name that is not that of a file.
func checkNewFile(path string) error {
	if path == "-" || strings.Contains(path, "://") {
		return usagef("the copy must be a file; histctl replay --into also takes a URL")
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: exists already, and is never overwritten", path)
	}
	return nil
}

// backedUpJSON is what backup --json prints.
type backedUpJSON struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Take a consistent copy, also of a live database",
		Long: `Write a consistent, compact copy of the database, also while an app uses it.

The copy appears whole or not at all. FILE must not exist. While it runs, it
also needs room beside FILE for the whole database file.`,
		Example: `  histctl backup monday.db`,
		Args:    operands("FILE"),
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.backup(ctx, args[0]) }),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) backup(ctx context.Context, path string) error {
	s, err := a.openFile(ctx, database.Read, "pg_dump, or histctl replay --into FILE")
	if err != nil {
		return err
	}
	if err := checkNewFile(path); err != nil {
		return err
	}
	if err := s.Backup(ctx, path); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(backedUpJSON{path, info.Size()})
	}
	a.linef("%s: %s", path, words.Size(info.Size()))
	return nil
}
