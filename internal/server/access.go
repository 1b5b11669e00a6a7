package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const ownerHeader = "Histstore-Owner"

// tokenOwners has the owner of each token, by its hash. A back end's is empty.
type tokenOwners map[[sha256.Size]byte]string

func newTokenOwners(tokens []Token) (tokenOwners, error) {
	owners := tokenOwners{}
	for i, token := range tokens {
		decoded, err := hex.DecodeString(token.SHA256)
		if err != nil || len(decoded) != sha256.Size {
			return nil, fmt.Errorf("tokens[%d].sha256: want the 64 hex digits of the token's SHA-256", i)
		}
		hash := [sha256.Size]byte(decoded)
		if hash == sha256.Sum256(nil) {
			return nil, fmt.Errorf("tokens[%d].sha256: that is the hash of an empty token", i)
		}
		if _, taken := owners[hash]; taken {
			return nil, fmt.Errorf("tokens[%d].sha256: an earlier token has the same", i)
		}
		owners[hash] = token.Owner
	}
	return owners, nil
}

// authorize settles whose conversations the call sees.
func (c *apiCall) authorize() (err error) {
	c.owner, err = c.ownerOfToken()
	if err != nil {
		return err
	}
	switch named := c.r.Header.Values(ownerHeader); {
	case len(named) == 0:
	case len(named) > 1 || named[0] == "": // a back end's slip must not open every conversation
		return invalid(ownerHeader, "want one owner")
	case c.owner != "" && named[0] != c.owner:
		return notFound("owner", named[0])
	default:
		c.owner = named[0]
	}
	c.h = c.all
	if c.owner != "" {
		c.h = c.all.ForOwner(c.owner)
	}
	c.note("owner", c.owner)
	return nil
}

func (c *apiCall) ownerOfToken() (string, error) {
	if len(c.owners) == 0 {
		return "", checkLocal(c.r)
	}
	owner, known := c.owners[sha256.Sum256([]byte(tokenOf(c.r)))]
	if !known {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return "", errorf(http.StatusUnauthorized, "invalid_api_key", "the token is missing, or is none of this server's")
	}
	return owner, nil
}

// tokenOf looks where each provider's SDK puts its key.
func tokenOf(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"))
}

// checkLocal keeps web pages out of a server with no tokens. A page can reach loopback
// from its own origin, or under a name of its own that it points there.
func checkLocal(r *http.Request) error {
	name := (&url.URL{Host: r.Host}).Hostname()
	addr, _ := netip.ParseAddr(name) // the zero address is not loopback
	if !addr.IsLoopback() && !strings.EqualFold(name, "localhost") {
		return errorf(http.StatusForbidden, "foreign_host", "a server with no tokens answers only to a loopback Host")
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return errorf(http.StatusForbidden, "foreign_origin", "a server with no tokens answers no web page")
	}
	return nil
}
