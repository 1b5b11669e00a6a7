package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/store/memory"
)

// importer stores files for import, export --import and convert.
type importer struct {
	*app
	from, id string
}

func (im *importer) addImportFlags(cmd *cobra.Command) {
	fromFlag(cmd, &im.from)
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
	im := importer{app: a}
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store request bodies or lists of messages",
		Long: `Store request bodies or lists of messages, and print one conversation id a line.

A file that is stored already changes nothing, and a longer version of it adds
the new turns. Of a bad file nothing is stored; the other files still are.` + formatsHelp() + ", canonical, and all that migrate reads.",
		Example: `  histctl import request.json
  histctl import - --from anthropic --id support-42 < messages.json`,
		Args: operands("FILE..."),
		RunE: a.run(im.importFiles),
	}
	im.addImportFlags(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (im *importer) importFiles(ctx context.Context, paths []string) error {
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
		err := im.importFile(ctx, h, path, func(_ canonical.Conversation, done history.Imported) error {
			if im.json {
				all = append(all, importedJSON{done.ID, path, len(done.Turns), done.Added, done.Created})
			} else {
				im.linef("%s", done.ID)
			}
			return nil
		})
		if err != nil && ctx.Err() != nil {
			return err
		} else if err != nil {
			im.fail(err)
			failed = errReported
		}
	}
	if im.json {
		return errors.Join(failed, im.printJSON(list(all)))
	}
	return failed
}

const (
	// A larger file is read twice, to check it and to store it, so that it need not fit in memory.
	heldBytes = 16 << 20
	// batchSize is how many conversations of such a file share a commit.
	batchSize = 64
)

// A storedFunc gets each conversation of a file, and what became of it.
type storedFunc func(canonical.Conversation, history.Imported) error

// importFile stores the conversations of a file, once all of them are known to be good.
func (im *importer) importFile(ctx context.Context, h *history.History, path string, stored storedFunc) error {
	batch, err := im.check(ctx, path)
	if err == nil && batch == nil {
		err = im.read(ctx, path, nil, func(c canonical.Conversation, _ int64) (err error) {
			if batch = append(batch, c); len(batch) == batchSize {
				err, batch = storeAll(ctx, h, path, batch, stored), nil
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	return storeAll(ctx, h, path, batch, stored)
}

// check reads a file to its end, and returns its conversations, or nil if they are too much to hold.
func (im *importer) check(ctx context.Context, path string) (held []canonical.Conversation, err error) {
	seen := 0
	err = im.read(ctx, path, func(p *migrations.Problem) { im.warn(p) }, func(c canonical.Conversation, size int64) error {
		held, seen = append(held, c), seen+1
		if seen == 1 {
			return nil // one alone is stored whole or not at all, and needs no rehearsal
		}
		if im.id != "" {
			return fileError(path, errors.New("--id takes one conversation, and there are several"))
		}
		fresh := held[len(held)-1:]
		if seen == 2 {
			fresh = held
		}
		if size > heldBytes {
			held = nil
		}
		return fileError(path, rehearse(ctx, fresh))
	})
	return held, err
}

// read gives each conversation of a file to each, with the file's size if that is known.
func (im *importer) read(ctx context.Context, path string, warn func(*migrations.Problem), each func(canonical.Conversation, int64) error) error {
	in, err := openInput(ctx, path)
	if err != nil {
		return err
	}
	defer in.close()
	for c, err := range migrations.Read(in, in.name, migrations.ReadOptions{From: im.from, Warn: warn}) {
		if err != nil {
			return hint(err, "--from")
		}
		if im.id != "" {
			c.ID = im.id
		}
		if err := each(c, in.size); err != nil {
			return err
		}
	}
	return nil
}

// rehearse returns the error that an empty database would give for any of the conversations.
func rehearse(ctx context.Context, conversations []canonical.Conversation) error {
	for _, c := range conversations {
		if _, err := history.New(memory.New()).Import(ctx, c, history.ImportOptions{}); err != nil {
			return fmt.Errorf("conversation %q: %w", words.Clip(cmp.Or(c.ID, canonical.ContextID(c.Turns)), 60), err)
		}
	}
	return nil
}

func storeAll(ctx context.Context, h *history.History, path string, batch []canonical.Conversation, stored storedFunc) error {
	all, err := h.ImportAll(ctx, batch, history.ImportOptions{})
	for i, done := range all {
		if done.Err != nil {
			err = errors.Join(err, fileError(path, done.Err))
		} else if err := stored(batch[i], done); err != nil {
			return fileError(path, err)
		}
	}
	return err
}
