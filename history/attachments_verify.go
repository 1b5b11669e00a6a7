package history

import (
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/histstore/histstore/internal/record"
)

// checkAttachments follows checkTurns. Each attachment must be in some turn, and the other way round.
func (v *verifier) checkAttachments() error {
	var hashes []record.Hash
	if err := v.eachPiece(func(_ []byte, hash record.Hash) { hashes = append(hashes, hash) }); err != nil {
		return err
	}
	hashes = slices.Compact(hashes)
	sizes := map[record.Hash]int{}
	for _, hash := range hashes {
		data, err := v.attachment(hash)
		if err != nil {
			return err
		}
		if sha256.Sum256(data) != hash {
			return v.damagedAttachment(hash, errors.New("its bytes have another hash"))
		}
		sizes[hash] = len(data)
	}
	used := map[record.Hash]bool{}
	for _, ref := range v.references {
		used[ref.Hash] = true
		if sizes[ref.Hash] != ref.Media.Size && !ref.Media.Lost {
			return v.damagedAttachment(ref.Hash, errMissing)
		}
	}
	for _, hash := range hashes {
		if !used[hash] {
			return v.damagedAttachment(hash, errors.New("no turn has it"))
		}
	}
	return nil
}
