package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/history"
)

// resolve returns the conversation with that id, or else the only one whose id begins so.
func resolve(ctx context.Context, h *history.History, prefix string) (*history.Conversation, error) {
	exact := h.Conversation(prefix)
	_, notFound := exact.Info(ctx)
	if !errors.Is(notFound, history.ErrNotFound) {
		return exact, notFound
	}
	const shown = 5
	ids, err := first(h.IDs(ctx, prefix), shown+1)
	switch {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, fmt.Errorf("%w; histctl ls lists those there are", notFound)
	case len(ids) == 1:
		return h.Conversation(ids[0]), nil
	case len(ids) > shown:
		ids[shown] = "…"
	}
	return nil, fmt.Errorf("several conversations begin with %q: %s", prefix, strings.Join(ids, ", "))
}

// resolveAll returns the ids that the prefixes stand for.
func resolveAll(ctx context.Context, h *history.History, prefixes []string) (ids []string, err error) {
	for _, prefix := range prefixes {
		chat, err := resolve(ctx, h, prefix)
		if err != nil {
			return nil, err
		}
		ids = append(ids, chat.ID())
	}
	return ids, nil
}

// lookAt opens a conversation to read it. A unique prefix of its id will do.
func (a *app) lookAt(ctx context.Context, prefix string) (*history.Conversation, error) {
	h, err := a.open(ctx, reading)
	if err != nil {
		return nil, err
	}
	return resolve(ctx, h, prefix)
}

// first collects up to n items, or all of them if n is zero.
func first[T any](items iter.Seq2[T, error], n int) (some []T, err error) {
	for item, err := range items {
		if err != nil {
			return some, err
		}
		if some = append(some, item); len(some) == n {
			break
		}
	}
	return some, nil
}

// completeIDs completes conversation ids, for any argument.
func (a *app) completeIDs(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	h, err := a.open(cmd.Context(), reading)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ids, _ := first(h.IDs(cmd.Context(), prefix), 500) // a shell has nowhere to show an error
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// completeID completes a conversation id as the first argument.
func (a *app) completeID(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeIDs(cmd, args, prefix)
}

// checkWhole fails unless a conversation has exactly that id. A command that
// changes one takes no prefix, but says so if it was given one.
func checkWhole(ctx context.Context, h *history.History, id string) error {
	_, err := h.Conversation(id).Info(ctx)
	if !errors.Is(err, history.ErrNotFound) {
		return nil // damage is for the change itself to report
	}
	if near, _ := first(h.IDs(ctx, id), 1); len(near) > 0 {
		return fmt.Errorf("%w; this command takes a whole id, such as %s", err, near[0])
	}
	return err
}

// edit opens a conversation to change it.
func (a *app) edit(ctx context.Context, id string) (*history.Conversation, error) {
	h, err := a.open(ctx, changing)
	if err != nil {
		return nil, err
	}
	return h.Conversation(id), checkWhole(ctx, h, id)
}
