package server

import (
	"cmp"
	"errors"
	"net"

	"github.com/go-json-experiment/json"

	"github.com/histstore/histstore/provider"
)

// Config says where requests go, and who may send them.
type Config struct {
	// Upstreams are tried in order. With none, the server only stores.
	Upstreams []Upstream `json:"upstreams"`
	// Tokens are what clients must send. With none, any program on this machine is let in.
	Tokens []Token `json:"tokens"`
}

// An Upstream is a provider's API.
type Upstream struct {
	// Models are the names that it takes, in which * stands for any text.
	Models []string        `json:"models"`
	Format provider.Format `json:"format"`
	URL    string          `json:"url"`
	// KeyEnv names the environment variable with its key, if it needs one.
	KeyEnv string `json:"key_env"`
	// Cache places the markers by which Claude caches a prompt.
	Cache bool `json:"cache"`
}

// A Token lets in whoever sends the text with that hash.
type Token struct {
	// Owner is empty for a back end's token.
	Owner  string `json:"owner"`
	SHA256 string `json:"sha256"`
}

// ParseConfig reads and checks a configuration. An unknown key is an error: a misspelled "owner" would open every conversation.
func ParseConfig(data []byte) (Config, error) {
	var config Config
	if err := json.Unmarshal(data, &config, json.RejectUnknownMembers(true)); err != nil {
		return Config{}, explainJSON(err)
	}
	_, badUpstream := newUpstreams(config.Upstreams)
	_, badToken := newTokenOwners(config.Tokens)
	return config, cmp.Or(badUpstream, badToken)
}

// Check fails if no request could be sent to the upstream.
func (u Upstream) Check() error {
	_, err := newUpstream(u)
	return err
}

// CheckListener refuses an address that other machines can reach, unless they need a token.
func (c Config) CheckListener(l net.Listener) error {
	addr, ok := l.Addr().(*net.TCPAddr)
	if len(c.Tokens) > 0 || ok && addr.IP.IsLoopback() {
		return nil
	}
	return errors.New(`other machines could read every conversation and spend the upstreams' keys: list "tokens" in --config, or listen on loopback`)
}
