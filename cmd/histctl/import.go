package main

import (
	"context"
	"errors"
	"iter"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/importer"
	"github.com/histstore/histstore/migrations"
)

// fileImporter stores files for import, export --import and convert.
type fileImporter struct {
	*app
	from, id string
	columns  migrations.Columns
}

func (im *fileImporter) addImportFlags(cmd *cobra.Command) {
	fromFlag(cmd, &im.from)
	columnFlag(cmd, &im.columns)
	cmd.Flags().StringVar(&im.id, "id", "", "the conversation's `ID` (default: the file's own, else derived from how it starts)")
}

// importedJSON is an element of import --json.
type importedJSON struct {
	ID      string `json:"id"`
	File    string `json:"file"`
	Turns   int    `json:"turns"`
	Added   int    `json:"added"`
	Created bool   `json:"created"`
}

func (a *app) importCommand() *cobra.Command {
	im := fileImporter{app: a}
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store request bodies or lists of messages",
		Long: `Store request bodies or lists of messages, and print one conversation id a line.

A file that is stored already changes nothing, and a longer version of it adds
the new turns. Of a bad file nothing is stored; the other files still are.` + columnsHelp + formatsHelp(", canonical, and all that migrate reads."),
		Example: `  histctl import request.json
  histctl import - --from anthropic --id support-42 < messages.json`,
		Args: operands("FILE..."),
		RunE: a.run(im.importFiles),
	}
	im.addImportFlags(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (im *fileImporter) importFiles(ctx context.Context, paths []string) error {
	if im.id != "" && len(paths) > 1 {
		return usagef("--id takes one file")
	}
	if err := oneStdin(paths...); err != nil {
		return err
	}
	h, err := im.open(ctx, database.Create)
	if err != nil {
		return err
	}
	var all []importedJSON
	var failed error
	for _, path := range paths {
		err := im.importFile(ctx, h, path, func(s importer.Stored) error {
			if im.json {
				all = append(all, importedJSON{ID: s.ID, File: path, Turns: len(s.Turns), Added: s.Added, Created: s.Created})
			} else {
				im.linef("%s", s.ID)
			}
			return nil
		})
		if err == nil {
			continue
		}
		if ctx.Err() != nil {
			return err
		}
		im.fail(err)
		failed = errReported
	}
	if im.json {
		return errors.Join(failed, im.printJSON(list(all)))
	}
	return failed
}

// importFile stores the conversations of a file, and calls stored for each.
func (im *fileImporter) importFile(ctx context.Context, h *history.History, path string, stored func(importer.Stored) error) error {
	size, err := inputSize(path)
	if err != nil {
		return err
	}
	file := importer.File{Name: inputName(path), Size: size, ID: im.id}
	file.Read = func(again bool) iter.Seq2[canonical.Conversation, error] {
		opts := migrations.ReadOptions{From: im.from, Columns: im.columns}
		if !again {
			opts.Warn = func(p *migrations.Problem) { im.warn(p) }
		}
		return readConversations(ctx, path, opts)
	}
	err = file.Import(ctx, h, func(s importer.Stored) error { return fileError(path, stored(s)) })
	if errors.Is(err, importer.ErrSeveral) {
		return fileError(path, errors.New("--id takes one conversation, and there are several"))
	}
	return withColumnHint(withFromHint(err))
}
