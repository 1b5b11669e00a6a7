package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/importer"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// exporter prints conversations for export and convert.
type exporter struct {
	fileImporter
	exportFlags
	file   string // to import first
	all    bool
	report report
}

// otherTargetsHelp ends the list of formats with the targets that no provider takes.
const otherTargetsHelp = ", canonical and ai-sdk.\n" +
	"canonical holds a conversation whole, for import into another database. " +
	"ai-sdk is the UIMessages that Vercel's useChat shows."

func (a *app) exportCommand() *cobra.Command {
	ex := &exporter{fileImporter: fileImporter{app: a}}
	cmd := &cobra.Command{
		Use:   "export {ID | --import FILE | --all} --to FORMAT",
		Short: "Print a request that a provider accepts",
		Long: `Print a conversation as a request body that a provider accepts.

What the provider would refuse is repaired, and reported on stderr. The stored
turns do not change. Model, system prompt, tools, token limit and settings default
to the last ones that the conversation used.

If the provider refuses a request all the same, export again with its error as
--refused. Give append --response the same flags, and later exports to that
model avoid the cause too.` + formatsHelp(otherTargetsHelp),
		Example: `  histctl export support-42 --to anthropic --model claude-sonnet-4-5
  histctl export support-42 --to gemini --budget 8000 --tools tools.json
  histctl export support-42 --to anthropic --summarize
  histctl export support-42 --to anthropic --refused error.json
  histctl export --import request.json --to mistral --temperature 0.2
  histctl export support-42 --to ai-sdk > messages.json
  histctl export --all --to canonical > dump.jsonl`,
		Args:              operands("[ID]"),
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		choices := len(args) + len(given(cmd, "import", "all"))
		// A flag can be given and still choose nothing, as --all=false does.
		chosen := len(args) > 0 || ex.file != "" || ex.all
		if choices != 1 || !chosen {
			return usagef("give one of ID, --import FILE and --all")
		}
		err := cmp.Or(
			onlyWith(cmd, "import", "from", "id", "column"),
			atMostOne(cmd, "all", "at", "repeat"),
			atMostOne(cmd, "all", "refused"),
		)
		if err != nil {
			return err
		}
		return ex.run(ctx, cmd, func() error { return ex.export(ctx, args) })
	})
	ex.addExportFlags(cmd)
	cmd.Flags().BoolVar(&ex.all, "all", false, "export every conversation, one on a line")
	cmd.Flags().StringVar(&ex.file, "import", "", "import `FILE` first, and export that")
	ex.addImportFlags(cmd)
	return cmd
}

func (a *app) convertCommand() *cobra.Command {
	ex := &exporter{fileImporter: fileImporter{app: a}}
	cmd := &cobra.Command{
		Use:   "convert FILE --to FORMAT",
		Short: "Print what import and export would, with no database",
		Long: `Print what import and export would, with no database.

A file of several conversations gives one request a line.` + formatsHelp(", canonical, ai-sdk."),
		Example: `  histctl convert request.json --to anthropic --model claude-sonnet-4-5
  histctl convert - --to openai-chat --strict < messages.json`,
		Args: operands("FILE"),
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		ex.file = args[0]
		return ex.run(ctx, cmd, func() error { return ex.printFile(ctx, a.forOwner(history.New(memory.New()))) })
	})
	ex.addExportFlags(cmd)
	ex.addImportFlags(cmd)
	return cmd
}

// run loads the options, calls body, and reports what the exports changed.
func (ex *exporter) run(ctx context.Context, cmd *cobra.Command, body func() error) error {
	files := append(ex.files(), ex.file)
	if err := oneStdin(files...); err != nil {
		return err
	}
	if err := ex.load(ctx, cmd); err != nil {
		return err
	}
	if err := ex.report.open(ex.reportFile, append(files, string(ex.location()))...); err != nil {
		return err
	}
	err := body()
	ex.report.summarize(ex.console)
	return errors.Join(err, ex.report.save())
}

func (ex *exporter) export(ctx context.Context, args []string) error {
	switch {
	case ex.all:
		return ex.printAll(ctx)
	case ex.file != "":
		h, err := ex.open(ctx, database.Create)
		if err != nil {
			return err
		}
		return ex.printFile(ctx, h)
	}
	resume := putOffCollecting()
	defer resume()
	chat, err := ex.openToRead(ctx, args[0])
	if err != nil {
		return err
	}
	return ex.print(ctx, chat, ex.options)
}

func (ex *exporter) printFile(ctx context.Context, h *history.History) error {
	return ex.importFile(ctx, h, ex.file, func(s importer.Stored) error {
		return ex.print(ctx, h.Conversation(s.ID), s.ExportOptions(ex.options))
	})
}

// printAll names a conversation that fails, and goes on. One with no turns makes no request.
func (ex *exporter) printAll(ctx context.Context) (failed error) {
	h, err := ex.open(ctx, database.Read)
	if err != nil {
		return err
	}
	for id, err := range h.IDs(ctx, "") {
		if err != nil {
			return err
		}
		chat := h.Conversation(id)
		if ex.to != provider.Canonical && isEmpty(ctx, chat) {
			continue
		}
		err := ex.print(ctx, chat, ex.options)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		deletedSinceListed := errors.Is(err, history.ErrNotFound)
		if err != nil && !deletedSinceListed {
			ex.fail(fmt.Errorf("%s: %w", id, err))
			failed = errReported
		}
	}
	return failed
}

func isEmpty(ctx context.Context, chat *history.Conversation) bool {
	info, err := chat.Info(ctx)
	return err == nil && info.Turns == 0
}

func (ex *exporter) print(ctx context.Context, chat *history.Conversation, opts history.ExportOptions) error {
	switch ex.to {
	case provider.Canonical:
		return ex.printCanonical(ctx, chat)
	case aiSDK:
		return ex.printUIMessages(ctx, chat, opts.At)
	}
	req, err := ex.printRequest(ctx, chat, opts)
	if refused, ok := errors.AsType[*provider.StrictError](err); ok {
		ex.report.addToFile(chat.ID(), refused.Changes)
	}
	if err != nil {
		return err
	}
	ex.report.add(chat.ID(), req.Report)
	if ex.tokens {
		return ex.printJSONLine(tokensJSON{chat.ID(), req.Tokens, req.Window})
	}
	return nil
}

// printRequest exports a request, and prints its body unless only its tokens are asked for.
func (ex *exporter) printRequest(ctx context.Context, chat *history.Conversation, opts history.ExportOptions) (*history.Request, error) {
	needsWholeBody := ex.terminal || ex.tokens || len(ex.refusals) > 0
	if !needsWholeBody {
		req, err := chat.ExportTo(ctx, ex.out, ex.to, opts)
		if err == nil {
			ex.line("")
		}
		return req, err
	}
	req, err := ex.exportRequest(ctx, chat, opts)
	if err == nil && !ex.tokens {
		ex.printBody(req.Body)
	}
	return req, err
}

// tokensJSON is what --tokens prints.
type tokensJSON struct {
	Conversation string `json:"conversation"`
	Tokens       int    `json:"tokens"`
	Window       int    `json:"window"`
}

func (ex *exporter) printCanonical(ctx context.Context, chat *history.Conversation) error {
	whole, err := chat.Dump(ctx)
	if err != nil {
		return err
	}
	ex.warnOfLost(whole)
	body, err := whole.MarshalJSON()
	if err != nil {
		return err
	}
	ex.printBody(body)
	return nil
}
