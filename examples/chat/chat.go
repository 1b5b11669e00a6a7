package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

type model struct {
	name   string
	format provider.Format
	send   func(context.Context, *history.Request) (*http.Response, error)
}

type app struct {
	chat   *history.Conversation
	models [2]model // the first is in use
	input  *bufio.Scanner
}

// run takes whichever step the stored conversation calls for. It remembers
// nothing between steps, so resuming after a crash needs no code of its own.
func (a *app) run(ctx context.Context) error {
	for {
		pending, err := a.chat.Pending(ctx)
		switch {
		case errors.Is(err, history.ErrNotFound):
			err = a.listen(ctx)
		case err != nil:
			return err
		case len(pending) > 0:
			err = a.call(ctx, pending[0])
		default:
			err = a.takeTurn(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// takeTurn asks the user if the model spoke last, and otherwise the model.
func (a *app) takeTurn(ctx context.Context) error {
	for last, err := range a.chat.Turns(ctx, history.TurnsOptions{Reverse: true, Limit: 1}) {
		if err != nil {
			return err
		}
		if last.Role == canonical.RoleAssistant {
			return a.listen(ctx)
		}
	}
	err := a.answer(ctx)
	if err != nil {
		fmt.Println(printable(err.Error()))
		a.switchModel()
		err = a.answer(ctx)
	}
	return err
}

func (a *app) listen(ctx context.Context) error {
	line, err := a.prompt("> ")
	if line == "/switch" {
		a.switchModel()
	} else if line != "" {
		_, err = a.chat.Append(ctx, canonical.User(line))
	}
	return err
}

// answer streams the model's next turn to the terminal, and stores it once it is whole.
func (a *app) answer(ctx context.Context) error {
	m := a.models[0]
	req, err := a.chat.Export(ctx, m.format, history.ExportOptions{
		Model: m.name, System: "Be brief.", Tools: tools, Stream: true, Budget: 100_000,
	})
	if err != nil {
		return err
	}
	resp, err := m.send(ctx, req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	_, err = a.chat.AppendResponseWith(ctx, req, resp.Body, history.ResponseOptions{OnDelta: func(d provider.Delta) {
		if !d.Reasoning {
			fmt.Print(printable(d.Text))
		}
	}})
	fmt.Println()
	return err
}

func (a *app) switchModel() {
	a.models[0], a.models[1] = a.models[1], a.models[0]
	fmt.Printf("(switched to %s)\n", a.models[0].name)
}

func (a *app) prompt(text string) (string, error) {
	fmt.Print(text)
	if !a.input.Scan() {
		return "", cmp.Or(a.input.Err(), io.EOF)
	}
	return strings.TrimSpace(a.input.Text()), nil
}

// printable drops the control characters by which a model could drive the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
