package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// exportFlags are the flags that export and convert share.
type exportFlags struct {
	to                                provider.Format
	options                           history.ExportOptions
	systemFile, toolsFile, reportFile string
	modelsFile, schemaFile            string
	summarize                         bool
	summary                           history.SummaryOptions
	refusedFiles                      []string
	refusals                          []refusalFile
	tokens                            bool // print the request's size in its place
}

// requestFlags shape a request, and so mean nothing to the canonical format.
var requestFlags = []string{
	"model", "models", "system", "tools", "max-tokens", "tool-choice", "stream", "set", "ids", "strict", "continue",
	"at", "repeat", "last", "budget", "max-output", "refused", "forget-refusals", "cache", "once", "forget-settings",
	"temperature", "top-p", "stop", "effort", "thinking-budget", "schema", "strict-tools", "parallel-calls",
	"fit-window", "keep-screenshots", "summarize", "summary-keep", "summary-prompt", "draft",
}

func targets() []provider.Format { return append(provider.Formats(), provider.Canonical) }

// exportTargets are the choices of --to.
func exportTargets() []provider.Format { return append(targets(), aiSDK) }

func (e *exportFlags) addExportFlags(cmd *cobra.Command) {
	choiceFlag(cmd, &e.to, "to", exportTargets(), "the `FORMAT` to write")
	e.addRequestFlags(cmd)
	cmd.Flags().StringVar(&e.reportFile, "report", "", "write every change to `FILE`, as JSON")
	cmd.Flags().BoolVar(&e.tokens, "tokens", false, "print the request's tokens and the model's window, as JSON, in place of the request")
}

func (e *exportFlags) addRequestFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	o := &e.options
	f.StringVar(&o.Model, "model", "", "the `MODEL` to ask")
	modelsFlag(cmd, &e.modelsFile)
	f.StringVar(&e.systemFile, "system", "", "take the system prompt from `FILE`; an empty one sends none")
	f.StringVar(&e.toolsFile, "tools", "", "take the tool definitions from `FILE`, in any format; [] sends none")
	numberFlag(cmd, &o.MaxTokens, "max-tokens", "limit the answer to `N` tokens")
	e.addSettingsFlags(cmd)
	f.BoolVar(&o.Once, "once", false, "do not make the model, prompt, tools, limit and settings the conversation's defaults")
	f.BoolVar(&o.Cache, "cache", false, "place the markers by which Claude caches a prompt")
	f.Var(funcValue(e.setToolChoice), "tool-choice", "`CHOICE` is auto, none, required or tool:NAME")
	completeFlag(cmd, "tool-choice", "auto", "none", "required")
	f.BoolVar(&o.Stream, "stream", false, "ask for a stream, with usage")
	f.DurationVar(&o.Draft, "draft", 0, "save the answer every `INTERVAL`, such as 250ms, while append --response reads it")
	pairsFlag(cmd, &o.Set, "set", parseJSON, "set a top-level field, as `KEY=JSON`; null removes it (repeatable)")
	idsFlag(cmd, &o.IDs)
	f.BoolVar(&o.Strict, "strict", false, "fail in place of repairing a broken history")
	f.BoolVar(&o.Continue, "continue", false, "after a final answer, add a short user message if the model needs one")
	numberFlag(cmd, &o.At, "at", "end at turn `SEQ`, not at the head")
	numberFlag(cmd, &o.Repeat, "repeat", "print the request that led to turn `SEQ`, with the options it had")
	numberFlag(cmd, &o.Last, "last", "send the system prompt and the last `N` turns")
	numberFlag(cmd, &o.Budget, "budget", "send what fits in `TOKENS`, tools and system prompt included")
	f.BoolVar(&o.FitWindow, "fit-window", false, "send what fits in the model's window, beside its answer")
	numberFlag(cmd, &o.MaxOutput, "max-output", "cut old tool output to `BYTES`, and the newest if it must be")
	numberFlag(cmd, &o.KeepScreenshots, "keep-screenshots", "leave out old images in tool results, but not the newest `N`")
	f.BoolVar(&e.summarize, "summarize", false, "ask the model for a summary of the older turns")
	numberFlag(cmd, &e.summary.Keep, "summary-keep", "still send about `TOKENS` of the newest turns after that summary")
	f.StringVar(&e.summary.Prompt, "summary-prompt", "", "ask for that summary with `TEXT`")
	f.StringArrayVar(&e.refusedFiles, "refused", nil, "avoid the cause of the provider's error in `FILE` (repeatable, in order)")
	f.BoolVar(&o.ForgetRefusals, "forget-refusals", false, "send what the model has refused before")
}

// files returns the files that the flags read.
func (e *exportFlags) files() []string {
	return append([]string{e.modelsFile, e.systemFile, e.toolsFile, e.schemaFile}, e.refusedFiles...)
}

func (e *exportFlags) setToolChoice(text string) error {
	e.options.ToolChoice = provider.ToolChoice(text)
	switch e.options.ToolChoice {
	case provider.ChooseAuto, provider.ChooseNone, provider.ChooseRequired:
		return nil
	}
	if name, ok := strings.CutPrefix(text, string(provider.ChooseTool(""))); !ok || name == "" {
		return errors.New("use auto, none, required, tool:NAME")
	}
	return nil
}

func parseJSON(text string) (json.RawMessage, error) {
	if !json.Valid([]byte(text)) {
		return nil, errors.New(`the value is not JSON; a string needs its quotes, as in 'user="ann"'`)
	}
	return json.RawMessage(text), nil
}

// load checks the flags, and reads the files that they name.
func (e *exportFlags) load(ctx context.Context, cmd *cobra.Command) error {
	if e.to == "" {
		return usagef("missing --to: use %s", strings.Join(names(exportTargets()), ", "))
	}
	if err := cmp.Or(e.refuseRequestFlags(cmd), notEmpty(cmd, "report")); err != nil {
		return err
	}
	return e.loadRequest(ctx, cmd)
}

// refuseRequestFlags fails if a flag shapes a request, and the target is none.
func (e *exportFlags) refuseRequestFlags(cmd *cobra.Command) error {
	if e.to != provider.Canonical && e.to != aiSDK {
		return nil
	}
	refused := append([]string{"tokens"}, requestFlags...)
	reason := "holds a conversation whole"
	if e.to == aiSDK {
		refused = slices.DeleteFunc(refused, func(name string) bool { return name == "at" })
		reason = "is for a front end, and no request"
	}
	if set := given(cmd, refused...); len(set) > 0 {
		return usagef("%s does not go with --to %s, which %s", set[0], e.to, reason)
	}
	return nil
}

// loadRequest is load for the flags that shape a request.
func (e *exportFlags) loadRequest(ctx context.Context, cmd *cobra.Command) error {
	err := cmp.Or(
		atMostOne(cmd, "at", "repeat"),
		atMostOne(cmd, "budget", "fit-window"),
		onlyWith(cmd, "summarize", "summary-keep", "summary-prompt"),
		notEmpty(cmd, "models", "system", "tools", "schema", "summary-prompt"),
	)
	if err != nil {
		return err
	}
	if e.summarize {
		e.options.Summarize = &e.summary
	}
	if err := e.loadSettings(ctx); err != nil {
		return err
	}
	for _, path := range e.refusedFiles {
		if path == "" {
			return usagef("--refused is empty")
		}
		file, err := readRefusal(ctx, path)
		if err != nil {
			return err
		}
		e.refusals = append(e.refusals, file)
	}
	overrides, err := readModels(ctx, e.modelsFile)
	if err != nil {
		return err
	}
	e.options.Models = overrides
	if e.systemFile != "" {
		text, err := readText(ctx, e.systemFile)
		if err != nil {
			return err
		}
		e.options.System = systemPrompt(string(text))
	}
	if e.toolsFile != "" {
		text, err := readText(ctx, e.toolsFile)
		if err != nil {
			return err
		}
		tools, err := provider.DecodeTools("", text)
		if err != nil {
			return fileError(e.toolsFile, err)
		}
		e.options.Tools = list(tools)
	}
	return nil
}

// systemPrompt returns the prompt in a file's text, the same whichever editor saved it.
func systemPrompt(text string) string {
	prompt := strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if prompt == "" {
		return " " // To an export, white space means no prompt, and "" means the stored one.
	}
	return prompt
}
