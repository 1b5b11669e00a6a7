package replay

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/histstore/histstore/canonical"
)

// PlayerOptions are the choices of [NewPlayer].
type PlayerOptions struct {
	// OnPlay is told of each request: the seq of the answer that it got, or why it got none.
	OnPlay func(turn int, err error)
	// MaxBody limits a request, in bytes. Zero means 64 MiB.
	MaxBody int64
	// ReadTimeout limits how long [Player.Serve] waits for a request to arrive. Zero means 30 seconds.
	ReadTimeout time.Duration
}

// Player stands in for a provider.
type Player struct{}

// NewPlayer returns a player of a conversation, such as [history.Conversation.Dump] gives.
func NewPlayer(c canonical.Conversation, opts PlayerOptions) (*Player, error) {
	return nil, errors.ErrUnsupported
}

// Unplayed returns the seqs of the answers that no request has asked for.
func (p *Player) Unplayed() []int { return nil }

// ServeHTTP answers a request.
func (p *Player) ServeHTTP(w http.ResponseWriter, r *http.Request) {}

// Listen listens on a TCP address. A bare port, or an empty host, means loopback.
func Listen(addr string) (net.Listener, error) { return nil, errors.ErrUnsupported }

// Serve answers requests until ctx ends, and then closes the listener and returns nil.
func (p *Player) Serve(ctx context.Context, l net.Listener) error { return errors.ErrUnsupported }
