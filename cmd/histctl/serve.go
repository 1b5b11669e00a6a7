package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/server"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store"
)

// serving is the flags of serve.
type serving struct {
	*app
	listen, configFile, modelsFile string
	upstream                       server.Upstream
	options                        server.Options
}

func (a *app) serveCommand() *cobra.Command {
	s := &serving{app: a, upstream: server.Upstream{Models: []string{"*"}}}
	cmd := &cobra.Command{
		Use:   "serve [--listen ADDR] [--config FILE] [--to FORMAT --url URL]",
		Short: "Serve OpenAI's Conversations and Responses APIs, for any provider",
		Long: `Serve OpenAI's Conversations and Responses APIs, for any provider.

Their state is kept in the database, and each request goes to the upstream that
takes its model. With no upstream the server only stores. It prints its URL, and
logs JSON lines on stderr. Ctrl-C ends it once the requests under way are done.

  {"upstreams": [{"models": ["claude-*"], "format": "anthropic",
                  "url": "https://api.anthropic.com", "key_env": "ANTHROPIC_API_KEY"}],
   "tokens": [{"owner": "ann", "sha256": "hex of the bearer token's hash"}]}

is a file for --config. Without tokens it listens only on loopback.` + formatsHelp("."),
		Example: `  histctl serve --to ollama --url http://localhost:11434
  histctl serve --to anthropic --url https://api.anthropic.com --key-env ANTHROPIC_API_KEY
  histctl serve --listen 0.0.0.0:4478 --config serve.json`,
		Args: operands(),
	}
	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		err := cmp.Or(notEmpty(cmd, "listen", "config", "url", "key-env", "models"), onlyWith(cmd, "to", "url", "key-env"), onlyWith(cmd, "url", "to"))
		if err != nil {
			return err
		}
		if s.options.Timeout <= 0 {
			return usagef("--timeout must be more than zero")
		}
		return s.serve(ctx)
	})
	f := cmd.Flags()
	f.StringVar(&s.listen, "listen", "127.0.0.1:4478", "listen on `ADDR`: a port, or HOST:PORT")
	f.StringVar(&s.configFile, "config", "", "read upstreams and tokens from `FILE`")
	choiceFlag(cmd, &s.upstream.Format, "to", provider.Formats(), "the `FORMAT` of an upstream that takes every model")
	f.StringVar(&s.upstream.URL, "url", "", "its base `URL`")
	f.StringVar(&s.upstream.KeyEnv, "key-env", "", "the `NAME` of the environment variable with its key")
	modelsFlag(cmd, &s.modelsFile)
	numberFlag(cmd, &s.options.MaxBody, "max-body", fmt.Sprintf("refuse a request of more than `N` bytes (default %d)", server.DefaultMaxBody))
	numberFlag(cmd, &s.options.MaxRequests, "max-requests", fmt.Sprintf("refuse more than `N` requests at once (default %d)", server.DefaultMaxRequests))
	f.DurationVar(&s.options.Timeout, "timeout", server.DefaultTimeout, "end a request after `DURATION`, its whole answer included")
	return cmd
}

// serve runs until Ctrl-C, which is its proper end.
func (s *serving) serve(ctx context.Context) error {
	if err := s.configure(ctx); err != nil {
		return err
	}
	l, err := replay.Listen(s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer func() { _ = l.Close() }() // it is closed already, unless the server never began
	if err := s.options.CheckListener(l); err != nil {
		return err
	}
	h, err := s.openToServe(ctx)
	if err != nil {
		return err
	}
	s.options.Log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	srv, err := server.New(h, s.options)
	if err != nil {
		return err
	}
	s.linef("http://%s", l.Addr())
	s.flush()
	return srv.Serve(ctx, l)
}

func (s *serving) configure(ctx context.Context) (err error) {
	if err := oneStdin(s.configFile, s.modelsFile); err != nil {
		return err
	}
	s.options.Models, err = readModels(ctx, s.modelsFile)
	if err != nil {
		return err
	}
	if s.configFile != "" {
		text, err := readText(ctx, s.configFile)
		if err != nil {
			return err
		}
		s.options.Config, err = server.ParseConfig(text)
		if err != nil {
			return fileError(s.configFile, err)
		}
	}
	if s.upstream.Format == "" {
		return nil
	}
	if err := s.upstream.Check(); err != nil {
		return usagef("the upstream of --to: %w", err)
	}
	s.options.Upstreams = append(s.options.Upstreams, s.upstream)
	return nil
}

// openToServe fails on version 1 now, and not at some later request that needs version 2.
func (s *serving) openToServe(ctx context.Context) (*history.History, error) {
	opened, err := s.openStore(ctx, s.location(), database.CreateNow)
	if err != nil {
		return nil, err
	}
	err = opened.View(ctx, func(r store.Reader) error {
		version, err := record.ReadVersion(r)
		if err == nil && version < record.Version2 {
			return &schema.VersionError{Found: version, Supported: record.CurrentVersion}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: serving: %w", s.location(), err)
	}
	return s.history(ctx, s.location(), opened)
}
