package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "histctl",
		Short: "Store LLM conversations, and export them to any provider",
		Long: `Store LLM conversations, and export them to any provider.

Data goes to stdout; notes, reports and progress go to stderr. FILE may be -.
Exit status: 0 done, 1 failed or found faults, 2 wrong usage.`,
		Example: `  histctl import chat.json
  histctl ls
  histctl export ctx_3f --to anthropic --model claude-sonnet-4-5`,
		Version:                    buildVersion(),
		Args:                       unknownCommand,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
	}
	root.SetOut(a.out)
	root.PersistentFlags().StringVar(&a.db, "db", "", "the database: a `FILE` or a postgres:// URL (default $HISTCTL_DB, else ./history.db)")
	root.PersistentFlags().StringVar(&a.owner, "owner", "", "see only the conversations of `OWNER`, who also owns new ones")
	root.PersistentFlags().StringVar(&a.keyFile, "key-file", "", "the `FILE` with the keys of an encrypted database (default $HISTCTL_KEY_FILE)")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			cmd.Flags().SortFlags = false
			root.AddCommand(cmd)
		}
	}
	group("In and out", a.importCommand(), a.exportCommand(), a.convertCommand(), a.newCommand(), a.appendCommand(), a.migrateCommand(), a.serveCommand())
	group("Look", a.lsCommand(), a.showCommand(), a.watchCommand(), a.draftCommand(), a.searchCommand(),
		a.idsCommand(), a.pendingCommand(), a.siblingsCommand(), a.statsCommand(), a.costCommand())
	group("Check", a.lintCommand(), a.modelsCommand(), a.replayCommand())
	group("Change", a.labelCommand(), a.noteCommand(), a.forkCommand(), a.rewindCommand(), a.redactCommand(), a.rmCommand(), a.pruneCommand())
	group("Look after the database", a.verifyCommand(), a.backupCommand(), a.compactCommand(), a.salvageCommand(), a.upgradeCommand())
	group("Encrypt", a.keygenCommand(), a.rekeyCommand())
	checkHelpTopic(root)
	return root
}

// checkHelpTopic makes help for an unknown command wrong usage.
func checkHelpTopic(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() != "help" {
			continue
		}
		cmd.Args = func(_ *cobra.Command, args []string) error {
			if topic, _, err := root.Find(args); err != nil || topic == root {
				return unknownCommand(root, args)
			}
			return nil
		}
	}
}

// unknownCommand takes the place of cobra's own message, which has several lines.
func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s?", args[0], strings.Join(near, " or "))
	}
	var names []string
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return fmt.Errorf("unknown command %q: use %s", args[0], strings.Join(names, ", "))
}
