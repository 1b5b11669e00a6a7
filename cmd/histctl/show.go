package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/cmd/histctl/internal/render"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
)

type viewer struct {
	*app
	view        render.Options
	html        bool
	page        history.TurnsOptions
	first, last int
}

func (a *app) showCommand() *cobra.Command {
	v := &viewer{app: a}
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Read a conversation, in the terminal or as a web page",
		Long: `Print a conversation for people: each call beside its result, long output folded.

--first, --last, --after and --before read only a page of turns, and print one
line for each.`,
		Example: `  histctl show support-42
  histctl show support-42 --html > chat.html
  histctl show support-42 --last 20 --before 500`,
		Args:              operands("ID"),
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		paged := given(cmd, "first", "last", "after", "before")
		if v.html && len(paged) > 0 {
			return usagef("--html and %s do not go together", paged[0])
		}
		if err := cmp.Or(atMostOne(cmd, "html", "json"), atMostOne(cmd, "first", "last")); err != nil {
			return err
		}
		chat, err := a.openToRead(ctx, args[0])
		if err != nil {
			return err
		}
		if len(paged) > 0 || a.json {
			return v.showPage(ctx, chat)
		}
		return v.showWhole(ctx, chat)
	})
	cmd.Flags().BoolVar(&v.view.Full, "full", false, "fold nothing")
	cmd.Flags().BoolVar(&v.view.All, "all", false, "show abandoned turns too")
	cmd.Flags().BoolVar(&v.html, "html", false, "print one self-contained web page")
	numberFlag(cmd, &v.first, "first", "only the first `N` turns")
	numberFlag(cmd, &v.last, "last", "only the last `N` turns")
	numberFlag(cmd, &v.page.After, "after", "only turns after `SEQ`")
	numberFlag(cmd, &v.page.Before, "before", "only turns before `SEQ`")
	a.jsonFlag(cmd)
	return cmd
}

func (v *viewer) showWhole(ctx context.Context, chat *history.Conversation) error {
	if v.html {
		return v.showHTML(ctx, chat)
	}
	info, err := chat.Info(ctx)
	if err != nil {
		return err
	}
	turns, err := collect(chat.Turns(ctx, history.TurnsOptions{All: true, Before: info.Turns + 1, SkipAttachments: true}), 0)
	if err != nil {
		return err
	}
	v.view.Color = v.color
	return render.Terminal(v.out, conversationOf(info, turns), v.view)
}

func (v *viewer) showHTML(ctx context.Context, chat *history.Conversation) error {
	if v.terminal {
		return usagef("--html writes a web page: send it to a file, as in > chat.html")
	}
	whole, err := chat.Dump(ctx)
	if err != nil {
		return err
	}
	return render.HTML(v.out, whole, v.view)
}

func conversationOf(info history.Info, turns []canonical.Turn) canonical.Conversation {
	return canonical.Conversation{
		ID: info.ID, Labels: info.Labels, Parent: info.Parent, Created: info.Created, Updated: info.Updated,
		Head: info.Head.Seq, Turns: list(turns),
	}
}

func (v *viewer) showPage(ctx context.Context, chat *history.Conversation) error {
	v.page.All = v.view.All
	v.page.Limit = cmp.Or(v.first, v.last)
	v.page.Reverse = v.last > 0
	v.page.SkipAttachments = !v.json
	turns, err := collect(chat.Turns(ctx, v.page), 0)
	if err != nil {
		return err
	}
	if v.page.Reverse {
		slices.Reverse(turns)
	}
	if v.json {
		return v.printCanonical(ctx, chat, turns)
	}
	if len(turns) == 0 {
		v.notef("no turns there")
	}
	t := newTable("TURN", "TIME", "ROLE", "CONTENT")
	for _, turn := range turns {
		content := preview(turn)
		if !v.view.Full {
			content = words.Fit(content, previewWidth)
		}
		t.add(turn.Seq, words.Time(turn.Time), turn.Role, content)
	}
	v.printTable(t)
	return nil
}

// printCanonical prints the conversation in the canonical format, with only these turns.
func (v *viewer) printCanonical(ctx context.Context, chat *history.Conversation, turns []canonical.Turn) error {
	info, err := chat.Info(ctx)
	if err != nil {
		return err
	}
	body, err := conversationOf(info, turns).MarshalJSON()
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, body, "", "  "); err != nil {
		return err
	}
	v.printBody(indented.Bytes())
	return nil
}

// previewWidth is the most columns that a turn or a call takes in a table.
const previewWidth = 72

// preview is a turn on one line.
func preview(turn canonical.Turn) string {
	var parts []string
	for _, b := range turn.Blocks {
		switch b.Kind {
		case canonical.KindText:
			parts = append(parts, b.Text)
		case canonical.KindCall:
			parts = append(parts, "→ "+b.Name, b.Arguments)
		case canonical.KindResult:
			parts = append(parts, "← "+b.Output())
		default:
			parts = append(parts, "["+string(b.Kind)+"]")
		}
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}
