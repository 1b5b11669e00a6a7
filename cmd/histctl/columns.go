package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/migrations"
)

// columnFlag adds --column, which sets one field of c each time it is given.
func columnFlag(cmd *cobra.Command, c *migrations.Columns) {
	kinds := []string{"conversation_id", "role", "content", "message", "time", "owner", "title", "key", "parent"}
	fields := []*string{&c.ConversationID, &c.Role, &c.Content, &c.Message, &c.Time, &c.Owner, &c.Title, &c.Key, &c.Parent}
	set := func(text string) error {
		kind, name, _ := strings.Cut(text, "=")
		i := slices.Index(kinds, kind)
		switch {
		case i < 0 || name == "":
			return fmt.Errorf("want WHAT=NAME, where WHAT is one of %s", strings.Join(kinds, ", "))
		case *fields[i] != "":
			return fmt.Errorf("%s is named twice", kind)
		}
		*fields[i] = name
		return nil
	}
	cmd.Flags().Var(funcValue(set), "column", "name a table's column, as `WHAT=NAME`; NAME - means none")
}

// columnsHelp is the paragraph of a command's help about tables.
const columnsHelp = `

A table is CSV or JSON with a message in each row. --column names the one
that holds its conversation_id, role, content, message, time, owner, title,
key or parent. With conversation_id=- each file is one conversation.`

// A columnProblem is an error of the migrations package that --column can mend.
type columnProblem interface {
	error
	ColumnChoices() [][]string
}

// withColumnHint adds the flags that would mend an error.
func withColumnHint(err error) error {
	problem, ok := errors.AsType[columnProblem](err)
	if !ok {
		return err
	}
	var choices []string
	for _, choice := range problem.ColumnChoices() {
		choices = append(choices, "--column "+strings.Join(choice, " --column "))
	}
	return fmt.Errorf("%w: use %s", err, strings.Join(choices, " or "))
}
