package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
)

func (e *exportFlags) addSettingsFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	s := &e.options.Settings
	f.Var(optionalNumber(&s.Temperature), "temperature", "sample at temperature `T`, from 0 to 2")
	f.Var(optionalNumber(&s.TopP), "top-p", "sample among the likeliest tokens that add up to `P`, from 0 to 1")
	f.Var(funcValue(e.addStop), "stop", "end the answer at `TEXT` (repeatable); an empty one asks for none")
	choiceFlag(cmd, &s.Effort, "effort", models.Efforts, "think at that `LEVEL`, from none to max")
	numberFlag(cmd, &s.ThinkingBudget, "thinking-budget", "think with up to `TOKENS`")
	f.StringVar(&e.schemaFile, "schema", "", "hold the answer to the JSON Schema in `FILE`; null asks for none")
	optionalBoolFlag(cmd, &s.StrictTools, "strict-tools", "have the provider hold every call to its tool's schema")
	optionalBoolFlag(cmd, &s.ParallelCalls, "parallel-calls", "allow several calls in one answer; =false forbids them")
	f.BoolVar(&e.options.ForgetSettings, "forget-settings", false, "drop the settings that the conversation remembers")
}

func (e *exportFlags) addStop(text string) error {
	s := &e.options.Settings
	s.Stop = list(s.Stop)
	if text != "" {
		s.Stop = append(s.Stop, text)
	}
	return nil
}

func optionalNumber(p **float64) funcValue {
	return func(text string) error {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("use a number, such as 0.7")
		}
		*p = &n
		return nil
	}
}

// optionalBoolFlag adds a flag that is true, false or not given.
func optionalBoolFlag(cmd *cobra.Command, p **bool, name, usage string) {
	cmd.Flags().BoolFunc(name, usage, func(text string) error {
		b, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("use true or false")
		}
		*p = &b
		return nil
	})
}

// loadSettings checks the settings, and reads the schema.
func (e *exportFlags) loadSettings(ctx context.Context) (err error) {
	s := &e.options.Settings
	if err := portable.Check(s); err != nil {
		return usagef("%v", err)
	}
	if e.schemaFile == "" {
		return nil
	}
	s.Schema, err = readText(ctx, e.schemaFile)
	if err != nil {
		return err
	}
	if err := portable.CheckSchema(s.Schema); err != nil {
		return fileError(e.schemaFile, err)
	}
	return nil
}
