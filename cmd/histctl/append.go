package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/provider"
)

type appender struct {
	*app
	user, response, result, text, summary string
	mcp                                   string
	attach                                []string
	from                                  provider.Format
	isError, partial                      bool
	keepFrom                              int
	key                                   string
	meta                                  map[string]string
	options                               history.AppendOptions
	asked                                 exportFlags // of the request that --response answers
}

// appendedJSON is what append --json prints.
type appendedJSON struct {
	Conversation string     `json:"conversation"`
	Seq          int        `json:"seq"`
	Key          string     `json:"key"`
	Duplicate    bool       `json:"duplicate"`
	Partial      bool       `json:"partial"`
	Calls        []callJSON `json:"calls"`
}

// callJSON is a call for the app to run.
type callJSON struct {
	ID        string `json:"id"`
	RawID     string `json:"raw_id"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
}

func callsJSON(blocks []canonical.Block) []callJSON {
	calls := make([]callJSON, len(blocks))
	for i, b := range blocks {
		calls[i] = callJSON{ID: b.ID, RawID: b.RawID, Tool: b.Name, Arguments: b.Arguments}
	}
	return calls
}

func (a *app) appendCommand() *cobra.Command {
	ap := &appender{app: a}
	cmd := &cobra.Command{
		Use:   "append ID {--user TEXT | --response FILE | --result CALL {--text TEXT | --mcp FILE} | --summary TEXT}",
		Short: "Add a turn to a conversation",
		Long: `Add a turn to a conversation, and print its seq.

Only --user begins a conversation. --response takes a provider's answer, as JSON
or as a stream; of several choices the first is taken. With --key, the command
is safe to run again.

--response also takes the flags that export had, such as --model and --refused.
The answer is then stored with its request: export --repeat gives that again,
and later exports avoid what the model refused.`,
		Example: `  histctl append support-42 --user "Is it raining in Oslo?" --key msg-1
  histctl append support-42 --user "What is this?" --attach photo.jpg
  histctl append support-42 --response answer.json
  histctl append support-42 --result call_abc --text "Light rain, 9 °C"
  histctl append support-42 --result call_abc --mcp result.json
  histctl append support-42 --user "And in Bergen?" --replace 1`,
		Args:              operands("ID"),
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if err := ap.check(cmd); err != nil {
			return err
		}
		return ap.append(ctx, cmd, args[0])
	})
	ap.flags(cmd)
	ap.addRequestFlags(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (ap *appender) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&ap.user, "user", "", "a user's message, `TEXT`")
	f.StringArrayVar(&ap.attach, "attach", nil, "add `FILE` to the message or the result, such as an image (repeatable)")
	f.StringVar(&ap.response, "response", "", "a provider's answer, from `FILE`")
	choiceFlag(cmd, &ap.from, "from", provider.Formats(), "the `FORMAT` of the answer (default: detected)")
	f.BoolVar(&ap.partial, "partial", false, "store what has arrived of a stream that broke off")
	f.StringVar(&ap.result, "result", "", "the result of `CALL`, an id in any spelling")
	f.StringVar(&ap.text, "text", "", "the result's `TEXT`")
	f.StringVar(&ap.mcp, "mcp", "", "the result as an MCP server gave it, from `FILE`")
	f.BoolVar(&ap.isError, "error", false, "the result is an error")
	f.StringVar(&ap.summary, "summary", "", "`TEXT` that stands in for the earlier turns in exports")
	numberFlag(cmd, &ap.keepFrom, "keep-from", "still send the turns from `SEQ` on, after the summary")
	f.StringVar(&ap.key, "key", "", "the turn's `KEY`; the same turn is stored only once under it")
	numberFlag(cmd, &ap.options.Parent, "parent", "follow turn `SEQ`, not the head")
	numberFlag(cmd, &ap.options.Replace, "replace", "take the place of turn `SEQ`, to edit or regenerate it")
	f.Var(funcValue(func(text string) error {
		seq, err := parseNumber(text, 0)
		ap.options.IfHead = &history.Head{Seq: seq}
		return err
	}), "if-head", "fail unless the head is at turn `SEQ`; 0 is a new conversation")
	metaFlag(cmd, &ap.meta, "the turn's metadata, as `KEY=VALUE` (repeatable)")
	f.StringVar(&ap.options.Labels.Title, "title", "", "the conversation's `TITLE`, if this turn begins it")
}

func (ap *appender) check(cmd *cobra.Command) error {
	if len(given(cmd, "user", "response", "result", "summary")) != 1 {
		return usagef("give one of --user, --response, --result and --summary")
	}
	if len(ap.attach) > 0 && len(given(cmd, "user", "result")) == 0 {
		return usagef("--attach goes only with --user or --result")
	}
	if cmd.Flags().Changed("result") && len(given(cmd, "text", "mcp")) == 0 {
		return usagef("--result needs --text or --mcp")
	}
	return cmp.Or(
		oneStdin(ap.attach...),
		notEmpty(cmd, "response", "result", "summary", "mcp"),
		atMostOne(cmd, "parent", "replace"),
		atMostOne(cmd, "mcp", "text"),
		atMostOne(cmd, "mcp", "error"),
		atMostOne(cmd, "mcp", "attach"),
		onlyWith(cmd, "response", "from", "partial"),
		onlyWith(cmd, "result", "text", "mcp", "error"),
		onlyWith(cmd, "summary", "keep-from"),
		onlyWith(cmd, "user", "title"),
		ap.checkRequest(cmd),
	)
}

func (ap *appender) append(ctx context.Context, cmd *cobra.Command, id string) error {
	turn, err := ap.readTurn(ctx)
	if err != nil {
		return err
	}
	chat, err := ap.openConversation(ctx, id, cmd.Flags().Changed("user"))
	if err != nil {
		return err
	}
	var done history.Appended
	if ap.response != "" {
		done, err = ap.appendResponse(ctx, cmd, chat)
	} else {
		done, err = ap.store(ctx, chat, turn)
	}
	if err != nil {
		return err
	}
	return ap.print(ctx, chat, id, done)
}

func (ap *appender) openConversation(ctx context.Context, id string, mayBeNew bool) (*history.Conversation, error) {
	if !mayBeNew {
		return ap.openToChange(ctx, id)
	}
	h, err := ap.open(ctx, database.Create)
	if err != nil {
		return nil, err
	}
	return h.Conversation(id), nil
}

// readTurn reads the files that the flags name, and returns their turn.
func (ap *appender) readTurn(ctx context.Context) (canonical.Turn, error) {
	if ap.mcp == "" {
		attachments, err := readAttachments(ctx, ap.attach)
		return ap.turn(attachments), err
	}
	data, err := readText(ctx, ap.mcp)
	if err != nil {
		return canonical.Turn{}, err
	}
	turn, err := provider.DecodeMCPResult(ap.result, data)
	return turn, fileError(ap.mcp, err)
}

// turn is the turn that the flags spell out.
func (ap *appender) turn(attachments []canonical.Block) canonical.Turn {
	switch {
	case ap.result != "":
		turn := canonical.Result(ap.result, ap.text, attachments...)
		turn.Blocks[0].IsError = ap.isError
		return turn
	case ap.summary != "":
		turn := canonical.Summary(ap.summary)
		turn.KeepFrom = ap.keepFrom
		return turn
	}
	return canonical.User(ap.user, attachments...)
}

func (ap *appender) store(ctx context.Context, chat *history.Conversation, turn canonical.Turn) (history.Appended, error) {
	turn.Key = ap.key
	turn.Metadata = ap.meta
	return chat.AppendWith(ctx, ap.options, turn)
}

func (ap *appender) print(ctx context.Context, chat *history.Conversation, id string, done history.Appended) error {
	turn := done.Turns[0]
	if done.Duplicate {
		ap.notef("duplicate: turn %d is stored under this key already", turn.Seq)
	} else if ap.result != "" && !answersCall(ctx, chat, &turn) {
		ap.warn(fmt.Errorf("no unanswered call has the id %q, so the result is stored unpaired; see histctl pending", ap.result))
	}
	if ap.json {
		return ap.printJSON(appendedJSON{
			Conversation: id, Seq: turn.Seq, Key: turn.Key,
			Duplicate: done.Duplicate, Partial: turn.Partial, Calls: callsJSON(pairing.CallsToRun(&turn)),
		})
	}
	ap.linef("%d", turn.Seq)
	return nil
}
