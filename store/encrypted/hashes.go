package encrypted

import (
	"crypto/aes"
	"crypto/cipher"
	"slices"

	"github.com/histstore/histstore/internal/record"
)

// Some entries are stored under a hash of their content, against which anyone could
// check a guess. So those hashes are encrypted, and their tables are scanned in that order.
// A range within such a table makes sense only if both its bounds have the same hash.
//
// Equal hashes must give equal keys, and the blocks of a hash do not repeat. So each block is
// encrypted on its own, with a short hash padded by zeros.

func padded(size int) int { return (size + aes.BlockSize - 1) / aes.BlockSize * aes.BlockSize }

// hasHash reports whether a caller's key holds a hash of content.
func hasHash(key []byte) bool {
	start, size := record.HashPlace(key)
	return size > 0 && len(key)-start >= size
}

// hasHiddenHash reports whether a stored key holds an encrypted hash.
func hasHiddenHash(stored []byte) bool {
	start, size := record.HashPlace(stored)
	return size > 0 && len(stored)-start >= padded(size)
}

// hideHash returns the key that a caller's is stored under. With no data key, that is the same.
func (k *dataKey) hideHash(key []byte) []byte {
	if k == nil || !hasHash(key) {
		return key
	}
	start, size := record.HashPlace(key)
	hidden := eachBlock(key[start:start+size], k.hashCipher().Encrypt)
	return slices.Concat(key[:start], hidden, key[start+size:])
}

// showHash is the reverse of hideHash.
func (k *dataKey) showHash(stored []byte) []byte {
	if k == nil || !hasHiddenHash(stored) {
		return stored
	}
	start, size := record.HashPlace(stored)
	end := start + padded(size)
	hash := eachBlock(stored[start:end], k.hashCipher().Decrypt)
	return slices.Concat(stored[:start], hash[:size], stored[end:])
}

func (k *dataKey) hashCipher() cipher.Block {
	if k.hashes == nil {
		k.hashes = newBlock(k.secret[1])
	}
	return k.hashes
}

// eachBlock pads a text, and returns it with each block changed.
func eachBlock(text []byte, change func(dst, src []byte)) []byte {
	blocks := make([]byte, padded(len(text)))
	copy(blocks, text)
	for block := range slices.Chunk(blocks, aes.BlockSize) {
		change(block, block)
	}
	return blocks
}
