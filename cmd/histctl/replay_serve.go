package main

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

// play serves until Ctrl-C, which is its proper end.
func (r *replayer) play(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return usagef("--serve takes one conversation or more, each by its id or as a file")
	}
	names, recordings, err := r.recordings(ctx, args)
	if err != nil {
		return err
	}
	players := make([]*replay.Player, len(names))
	suffixes := make([]string, len(names)) // for a note about a turn
	for i, name := range names {
		if len(names) > 1 {
			suffixes[i] = " of " + name
		}
		players[i], err = replay.NewPlayer(recordings[i], replay.PlayerOptions{OnPlay: r.notePlayed(suffixes[i])})
		if err != nil {
			return err
		}
	}
	l, err := replay.Listen(r.serve)
	if err != nil {
		return err
	}
	if addr, ok := l.Addr().(*net.TCPAddr); ok && !addr.IP.IsLoopback() {
		r.warn(errors.New("other machines can reach this address, and read the conversation"))
	}
	r.linef("http://%s", l.Addr())
	r.notef("playing %s; Ctrl-C ends it", strings.Join(names, ", "))
	err = players[0].With(players[1:]...).Serve(ctx, l)
	for i, player := range players {
		if left := player.Unplayed(); len(left) > 0 {
			r.notef("never played: %s %s%s", words.Noun(len(left), "turn"), joinNumbers(left), suffixes[i])
		}
	}
	return err
}

// recordings reads each conversation or file, and returns their names. Files need no database.
func (r *replayer) recordings(ctx context.Context, args []string) (names []string, all []canonical.Conversation, err error) {
	h, openErr := r.open(ctx, database.Read)
	for _, arg := range args {
		var c canonical.Conversation
		switch {
		case isFile(arg) && (openErr != nil || !hasConversation(ctx, h, arg)):
			c, err = readRecording(ctx, arg)
			names = append(names, arg)
		case openErr != nil:
			err = openErr
		default:
			c, err = dumpRecording(ctx, h, arg)
			names = append(names, c.ID)
		}
		if err != nil {
			return nil, nil, err
		}
		all = append(all, c)
	}
	return names, all, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func hasConversation(ctx context.Context, h *history.History, id string) bool {
	_, err := h.Conversation(id).Info(ctx)
	return err == nil
}

func readRecording(ctx context.Context, path string) (canonical.Conversation, error) {
	data, err := readText(ctx, path)
	if err != nil {
		return canonical.Conversation{}, err
	}
	c, err := provider.Decode("", data)
	return c, fileError(path, err)
}

func dumpRecording(ctx context.Context, h *history.History, prefix string) (canonical.Conversation, error) {
	chat, err := resolve(ctx, h, prefix)
	if err != nil {
		return canonical.Conversation{}, err
	}
	return chat.Dump(ctx)
}

func joinNumbers(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, ", ")
}

// notePlayed returns an OnPlay, which is called from the server's goroutines.
func (r *replayer) notePlayed(suffix string) func(int, error) {
	return func(seq int, err error) {
		if err != nil {
			r.notef("refused: %v", err)
		} else {
			r.notef("played turn %d%s", seq, suffix)
		}
	}
}
