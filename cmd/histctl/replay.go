package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

type replayer struct {
	*app
	into, serve string
	modelsFile  string
	step        replay.StepOptions
}

func (a *app) replayCommand() *cobra.Command {
	r := &replayer{app: a}
	cmd := &cobra.Command{
		Use:   "replay [ID...]",
		Short: "Derive every id again; rebuild, step through or play back",
		Long: `Derive every call id again, pair every result again, and compare with what is
stored, in the named conversations or in all. A difference exits 1.

--into also rebuilds them in another database, with the same ids and exports.
--to prints the request that led to each answer, and the answer, as JSON lines.
--serve stands in for the provider, with the answers in conversations or in files.`,
		Example: `  histctl replay
  histctl replay --into postgres://localhost/chats
  histctl replay support-42 --to anthropic > steps.jsonl
  histctl replay support-42 --serve 127.0.0.1:8080
  histctl replay agent.json sub-agent.json --serve 8080`,
		Args:              operands("[ID...]"),
		ValidArgsFunction: a.completeIDs,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if err := cmp.Or(atMostOne(cmd, "into", "to", "serve"), onlyWith(cmd, "to", "model", "models", "ids"), notEmpty(cmd, "serve", "models")); err != nil {
			return err
		}
		if r.serve != "" {
			return r.play(ctx, args)
		}
		return r.replay(ctx, args)
	})
	cmd.Flags().StringVar(&r.into, "into", "", "rebuild in `DB`: a file or a postgres:// URL")
	choiceFlag(cmd, &r.step.Format, "to", provider.Formats(), "print each step's request in `FORMAT`")
	cmd.Flags().StringVar(&r.step.Model, "model", "", "with --to, the `MODEL` to ask")
	modelsFlag(cmd, &r.modelsFile)
	idsFlag(cmd, &r.step.IDs)
	cmd.Flags().StringVar(&r.serve, "serve", "", "answer requests at `ADDR`; a bare port means loopback")
	a.jsonFlag(cmd)
	return cmd
}

func (r *replayer) replay(ctx context.Context, prefixes []string) error {
	h, err := r.open(ctx, database.Read)
	if err != nil {
		return err
	}
	ids, err := resolveAll(ctx, h, prefixes)
	switch {
	case err != nil:
		return err
	case r.step.Format != "":
		return r.printSteps(ctx, h, ids)
	case r.into == "":
		return r.printReport(replay.Check(ctx, h, ids...))
	case sameFile(r.into, string(r.location())):
		return usagef("--into names the database that is being read")
	}
	into, err := r.openAt(ctx, database.Location(r.into), database.Create)
	if err != nil {
		return err
	}
	return r.printReport(replay.Rebuild(ctx, h, into, ids...))
}

func (r *replayer) printReport(report replay.Report, err error) error {
	if len(report.Differences) > 0 {
		err = errors.Join(err, errReported)
	}
	if report.LostAttachments > 0 {
		r.warn(fmt.Errorf("lost to damage: %s", words.Count(report.LostAttachments, "attachment")))
	}
	if r.json {
		return errors.Join(err, r.printJSON(report))
	}
	for _, d := range report.Differences {
		r.linef("%s", d)
	}
	r.linef("%s, %s, %s, %s", words.Count(report.Conversations, "conversation"), words.Count(report.Turns, "turn"),
		words.Count(report.Calls, "call"), words.Count(len(report.Differences), "difference"))
	return err
}

func (r *replayer) printSteps(ctx context.Context, h *history.History, ids []string) (err error) {
	overrides, err := readModels(ctx, r.modelsFile)
	if err != nil {
		return err
	}
	r.step.Models = &overrides
	if len(ids) == 0 {
		ids, err = database.IDs(ctx, h, "", 0)
		if err != nil {
			return err
		}
	}
	var line bytes.Buffer
	for _, id := range ids {
		for step, err := range replay.Steps(ctx, h.Conversation(id), r.step) {
			if err != nil {
				return err
			}
			r.warnIfChanged(step)
			line.Reset()
			if _, err := step.WriteTo(&line); err != nil {
				return err
			}
			r.printBody(bytes.TrimSuffix(line.Bytes(), []byte("\n")))
		}
	}
	return nil
}

// warnIfChanged says so if a step's request is not the one that was sent.
func (r *replayer) warnIfChanged(step replay.Step) {
	for _, change := range step.Report {
		if change.Kind == provider.ChangeRepeat {
			r.warn(fmt.Errorf("%s: turn %d: %s", step.Conversation, step.Seq, change.Detail))
		}
	}
}
