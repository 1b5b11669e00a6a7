package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
)

// openToRead opens a conversation by its id, or by a unique prefix of it.
func (a *app) openToRead(ctx context.Context, prefix string) (*history.Conversation, error) {
	h, err := a.open(ctx, database.Read)
	if err != nil {
		return nil, err
	}
	return resolve(ctx, h, prefix)
}

// openToChange opens a conversation by its whole id.
func (a *app) openToChange(ctx context.Context, id string) (*history.Conversation, error) {
	h, err := a.open(ctx, database.Write)
	if err != nil {
		return nil, err
	}
	return h.Conversation(id), checkWholeID(ctx, h, id)
}

// resolve is [database.Resolve], with advice for an id that is not found.
func resolve(ctx context.Context, h *history.History, prefix string) (*history.Conversation, error) {
	chat, err := database.Resolve(ctx, h, prefix)
	if errors.Is(err, history.ErrNotFound) {
		return nil, fmt.Errorf("%w; histctl ls lists those there are", err)
	}
	return chat, err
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

// checkWholeID fails unless a conversation has exactly that id. If it is only a
// prefix, the error says so.
func checkWholeID(ctx context.Context, h *history.History, id string) error {
	_, err := h.Conversation(id).Info(ctx)
	if !errors.Is(err, history.ErrNotFound) {
		return nil // If it is damaged, the change itself reports that.
	}
	if longer, _ := database.IDs(ctx, h, id, 1); len(longer) > 0 {
		return fmt.Errorf("%w; this command takes a whole id, such as %s", err, longer[0])
	}
	return err
}

// completeIDs completes conversation ids, for any argument. It ignores errors,
// as a shell has nowhere to show them.
func (a *app) completeIDs(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	h, err := a.open(cmd.Context(), database.Read)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ids, _ := database.IDs(cmd.Context(), h, prefix, 500)
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// completeID completes a conversation id as the first argument.
func (a *app) completeID(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeIDs(cmd, args, prefix)
}
