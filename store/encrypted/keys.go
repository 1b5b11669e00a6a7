package encrypted

import (
	"context"
	"crypto/rand"

	"github.com/histstore/histstore/internal/keyfile"
)

// Key is a key of the app's: 32 random bytes. A password is not one.
type Key [32]byte

// NewKey returns a random key.
func NewKey() Key {
	var k Key
	rand.Read(k[:])
	return k
}

// Keys returns the keys for an owner's conversations. Those for the owner "" are the
// database's: there must be one, and it also covers the conversations that have no owner.
//
// The first key wraps new data keys. Any of them opens one, which is how keys are rotated.
// None means that the owner's key is destroyed.
//
// It is called in every transaction, from any goroutine. So it must answer from memory as a
// rule, and must not use the store.
type Keys func(ctx context.Context, owner string) ([]Key, error)

// ReadKeyFile returns the keys in a file of histctl keygen's, as they are now. An
// owner who has none there gets the database's.
func ReadKeyFile(path string) (Keys, error) {
	file, err := keyfile.Read[Key](path)
	if err != nil {
		return nil, err
	}
	return func(_ context.Context, owner string) ([]Key, error) { return file.For(owner), nil }, nil
}
