package server

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
)

// Clients store ids, so what this file spells must never change.

// The prefixes of the conversations that the server names.
const (
	conversationPrefix = "conv_"
	chainPrefix        = "chain_"
)

// isChain tells a chain from a conversation, also from one that an app has named alike.
var isChain = regexp.MustCompile(`^` + chainPrefix + `[0-9a-f]{20}$`).MatchString

// digestOf returns 80 bits of a hash, in hex.
func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}

func randomName() string { return digestOf([]byte(rand.Text())) }

const idempotencyHeader = "Idempotency-Key"

// newName returns a name for something that the call makes. With an Idempotency-Key a retry
// gets the same one, and so finds what the first try made. purpose tells a call's names apart.
func (c *apiCall) newName(purpose string) string {
	key := c.r.Header.Get(idempotencyHeader)
	if key == "" {
		return randomName()
	}
	return digestOf([]byte(c.owner + "\x00" + key + "\x00" + purpose))
}

// A turnRef finds a turn from any replica.
type turnRef struct{ conversation, key string }

const responsePrefix = "resp"

func (r turnRef) responseID() string { return spellID(responsePrefix, r.conversation, r.key) }

func (r turnRef) itemID(name itemName) string {
	return spellID(string(name.Kind), r.conversation, r.key, strconv.Itoa(name.Number))
}

// spellID joins fields with a byte that no id or key has.
func spellID(prefix string, fields ...string) string {
	return prefix + "_" + base64.RawURLEncoding.EncodeToString([]byte(strings.Join(fields, "\x00")))
}

func splitID(id string) (prefix string, fields []string) {
	prefix, rest, _ := strings.Cut(id, "_")
	data, err := base64.RawURLEncoding.DecodeString(rest)
	if err != nil {
		return "", nil
	}
	return prefix, strings.Split(string(data), "\x00")
}

func parseResponseID(id string) (ref turnRef, ok bool) {
	prefix, fields := splitID(id)
	if prefix != responsePrefix || len(fields) != 2 {
		return turnRef{}, false
	}
	return turnRef{fields[0], fields[1]}, true
}

func parseItemID(id string) (ref turnRef, name itemName, ok bool) {
	prefix, fields := splitID(id)
	if len(fields) != 3 {
		return turnRef{}, itemName{}, false
	}
	number, err := strconv.Atoi(fields[2])
	return turnRef{fields[0], fields[1]}, itemName{itemKind(prefix), number}, err == nil
}

// isOurs tells this server's item ids from those that a client or a provider made.
func isOurs(id string) bool {
	_, _, ok := parseItemID(id)
	return ok
}

// wireCallID spells a canonical id as an export to OpenAI does, by which a result finds its call.
func wireCallID(id string) string { return "call_" + strings.TrimPrefix(id, canonical.CallIDPrefix) }

// callID returns the id by which clients know a call, or the call of a result. One that a client gave stays.
func callID(t *canonical.Turn, b *canonical.Block) string {
	if b.ID == "" || t.Imported && b.RawID != "" {
		return b.RawID
	}
	return wireCallID(b.ID)
}
