package encrypted

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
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

	stored   []byte // as it was read, or was last wrapped
	outdated bool   // it is not wrapped by its owner's first key
	spoiled  bool   // one of its copies is known to be lost or altered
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

// wrap sets the stored form of the data key: its flags, its owner, and its secret
// sealed by key. The seal covers the other two, and the conversation's id.
func (k *dataKey) wrap(key Key) {
	head := append([]byte{k.flags}, k.owner...)
	k.stored = newAEAD(key).Seal(head, nil, slices.Concat(k.secret[0][:], k.secret[1][:]), k.context())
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
	k = &dataKey{id: id, flags: stored[0], owner: string(stored[1:end]), stored: stored}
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
// A header also gets a copy of the data key, and is bound to that too.
func (k *dataKey) seal(key, value []byte) []byte {
	var trailer []byte
	if record.IsHeaderKey(key) {
		trailer = binary.BigEndian.AppendUint16(slices.Clip(k.stored), uint16(len(k.stored)))
	}
	sealed := make([]byte, 1, 1+len(value)+aeadOverhead+len(trailer))
	sealed[0] = record.Sealed
	sealed = k.values.Seal(sealed, nil, value, append(slices.Clip(key), trailer...))
	return append(sealed, trailer...)
}

// open is the reverse of seal. The value is not nil, even if it is empty.
func (k *dataKey) open(key, sealed []byte, memory *arena) ([]byte, error) {
	var trailer []byte
	if record.IsHeaderKey(key) {
		sealed, trailer = cutTrailer(sealed)
	}
	size := len(sealed) - 1 - aeadOverhead
	if size >= 0 && record.IsSealed(sealed) {
		value, err := k.values.Open(memory.take(size)[:0], nil, sealed[1:], append(slices.Clip(key), trailer...))
		if err == nil {
			return value, nil
		}
	}
	return nil, damage(k.id, fmt.Errorf("the value at key %.80q was altered or moved", key))
}

func damage(id string, err error) error { return &store.CorruptError{Conversation: id, Err: err} }
