package encrypted

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A dataKey encrypts one conversation, or for [record.Global] the values that belong to none.
type dataKey struct {
	id     string
	owner  string // whose key wraps it
	flags  byte
	secret [2]Key // for values, and for hashes
	values cipher.AEAD
	hashes cipher.Block // nil until it is needed

	outdated bool // it is not wrapped by its owner's first key
	spoiled  bool // one of its copies is known to be lost or altered
}

func newDataKey(id, owner string) *dataKey {
	k := &dataKey{id: id, owner: owner, secret: [2]Key{NewKey(), NewKey()}}
	k.values = newAEAD(k.secret[0])
	return k
}

func newBlock(key Key) cipher.Block {
	block, _ := aes.NewCipher(key[:]) // only the size of a key can be wrong
	return block
}

// newAEAD returns AES-GCM with a random nonce, which goes before each ciphertext.
func newAEAD(key Key) cipher.AEAD {
	aead, _ := cipher.NewGCMWithRandomNonce(newBlock(key)) // only a cipher other than AES is refused
	return aead
}

const (
	aeadOverhead = 12 + 16 // the nonce and the tag
	wrappedSize  = 2*len(Key{}) + aeadOverhead
)

// wrap returns the data key as it is stored: its flags, its owner, and its secret
// sealed by key. The seal covers the other two, and the conversation's id.
func (k *dataKey) wrap(key Key) []byte {
	head := append([]byte{k.flags}, k.owner...)
	return newAEAD(key).Seal(head, nil, slices.Concat(k.secret[0][:], k.secret[1][:]), k.context())
}

func (k *dataKey) context() []byte {
	return slices.Concat([]byte(k.id), []byte{0, k.flags}, []byte(k.owner))
}

// parseDataKey returns a stored data key, still without its secret.
func parseDataKey(id string, stored []byte) (k *dataKey, wrapped []byte, err error) {
	end := len(stored) - wrappedSize
	if end < 1 {
		return nil, nil, damage(id, errors.New("its data key is malformed"))
	}
	k = &dataKey{id: id, flags: stored[0], owner: string(stored[1:end])}
	if k.flags&^record.PlainLeft != 0 {
		return nil, nil, &store.NewerError{Conversation: id, Err: fmt.Errorf("its data key has the flags %#x", k.flags)}
	}
	return k, stored[end:], nil
}

// unwrap sets the secret with the first of keys that fits.
func (k *dataKey) unwrap(wrapped []byte, keys []Key) error {
	for i, key := range keys {
		secret, err := newAEAD(key).Open(nil, nil, wrapped, k.context())
		if err != nil {
			continue
		}
		k.secret = [2]Key{Key(secret), Key(secret[len(Key{}):])}
		k.values = newAEAD(k.secret[0])
		k.outdated = i > 0
		return nil
	}
	if k.owner == "" {
		return k.locked(errors.New("the key is wrong"))
	}
	return k.locked(fmt.Errorf("the key of its owner %q is missing or wrong", k.owner))
}

func (k *dataKey) locked(err error) error {
	return &store.KeyError{Conversation: k.id, Owner: k.owner, Err: err}
}

// seal returns a value as it is stored. It is bound to its key as the caller knows that.
func (k *dataKey) seal(key, value []byte) []byte {
	sealed := make([]byte, 1, 1+len(value)+aeadOverhead)
	sealed[0] = record.Sealed
	return k.values.Seal(sealed, nil, value, key)
}

// open is the reverse of seal. The value is not nil, even if it is empty.
func (k *dataKey) open(key, sealed []byte, memory *arena) ([]byte, error) {
	size := len(sealed) - 1 - aeadOverhead
	if size >= 0 && sealed[0] == record.Sealed {
		value, err := k.values.Open(memory.take(size)[:0], nil, sealed[1:], key)
		if err == nil {
			return value, nil
		}
	}
	return nil, damage(k.id, fmt.Errorf("the value at key %.80q was altered or moved", key))
}

func damage(id string, err error) error { return &store.CorruptError{Conversation: id, Err: err} }

func isDamage(err error) bool {
	_, ok := errors.AsType[*store.CorruptError](err)
	return ok
}

func isLocked(err error) bool {
	_, ok := errors.AsType[*store.KeyError](err)
	return ok
}
