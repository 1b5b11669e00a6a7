package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/textfile"
)

func (ap *appender) appendResponse(ctx context.Context, cmd *cobra.Command, chat *history.Conversation) (done history.Appended, err error) {
	in, err := openInput(ctx, ap.response)
	if err != nil {
		return done, err
	}
	defer in.close()
	body, err := textfile.NewReader(in)
	if err != nil {
		return done, fileError(ap.response, err)
	}
	var req *history.Request
	if hasRequest(cmd) {
		if err := ap.asked.loadRequest(ctx, cmd); err != nil {
			return done, err
		}
		var answered canonical.Origin
		answered, body, err = ap.peekOrigin(body)
		if err != nil {
			return done, err
		}
		req, err = ap.request(ctx, chat, answered)
		if err != nil {
			return done, err
		}
	}
	done, err = chat.AppendResponseWith(ctx, req, body, history.ResponseOptions{
		Key: ap.key, Metadata: ap.meta, Format: cmp.Or(ap.asked.to, ap.from),
		Parent: ap.options.Parent, Replace: ap.options.Replace, IfHead: ap.options.IfHead,
	})
	brokeOff := err != nil && len(done.Turns) > 0 && done.Turns[0].Partial
	err = fileError(ap.response, withFormatHint(err, "--from"))
	switch {
	case !brokeOff:
		return done, err
	case !ap.partial:
		return done, fmt.Errorf("%w; nothing was stored, and --partial stores what arrived", err)
	}
	ap.warn(err)
	return ap.store(ctx, chat, done.Turns[0])
}
