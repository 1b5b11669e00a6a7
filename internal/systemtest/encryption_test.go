package systemtest

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/encrypted"
)

// A database whose name ends in encryptedName is opened with testKeys, by children too.
const encryptedName = "encrypted"

// plainAndEncrypted runs a test twice. The second time, newPath names encrypted databases.
func plainAndEncrypted(t *testing.T, test func(*testing.T)) {
	t.Run("plain", test)
	t.Run(encryptedName, test)
}

// keysOfGeneration gives each owner a key of their own.
func keysOfGeneration(generations ...byte) encrypted.Keys {
	return func(_ context.Context, owner string) (keys []encrypted.Key, _ error) {
		for _, generation := range generations {
			key := encrypted.Key{generation}
			copy(key[1:], owner)
			keys = append(keys, key)
		}
		return keys, nil
	}
}

var testKeys = keysOfGeneration(1)

// historyIn returns the conversations in s, which is the database db. If that fails, it closes s.
func historyIn(ctx context.Context, s store.Store, db string) (*history.History, error) {
	if !strings.HasSuffix(db, encryptedName) {
		return history.New(s), nil
	}
	sealed, err := encrypted.Open(ctx, s, testKeys)
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return history.New(sealed), nil
}

var rotatedKeys = keysOfGeneration(2, 1)

// A rekeying store is an announcing one that can be compacted, as its file can.
type rekeying struct {
	*announcing
	compacter
}

type compacter interface {
	Compact(context.Context) (before, after int64, err error)
}

func rekeyUntilKilled(ctx context.Context, j job) error {
	s, err := openStore(ctx, j.DB)
	if err != nil {
		return err
	}
	if _, err := encrypted.Rekey(ctx, rekeying{&announcing{Store: s}, s.(compacter)}, rotatedKeys); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// A plain database is being encrypted, and an encrypted one gets new keys.
func TestKillDuringRekey(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T) {
		image := sampleImage(t)
		want := dumpAll(t, openSound(t, writeImage(t, image)))
		counts := newTally(t)
		eachRound(t, 3, func(t *testing.T, r *rand.Rand) {
			path := writeImage(t, image)
			c := start(t, job{Role: "rekey", DB: path})
			c.await(1 + r.IntN(sampleSize+2)) // the last commit is followed by the compaction
			c.killAfter(upTo(r, 2*time.Millisecond))

			s, err := openStore(t.Context(), path)
			must(t, err)
			defer func() { must(t, s.Close()) }()
			wantWhole := func(keys encrypted.Keys) {
				sealed, err := encrypted.Open(t.Context(), s, keys)
				must(t, err)
				wantVerified(t, history.New(sealed))
				wantSame(t, want, dumpAll(t, history.New(sealed)))
			}
			wantWhole(rotatedKeys)
			rest, err := encrypted.Rekey(t.Context(), s, rotatedKeys)
			must(t, err)
			counts[progress(sampleSize-rest, sampleSize)]++
			wantWhole(keysOfGeneration(2))

			file, err := os.ReadFile(path)
			must(t, err)
			if bytes.Contains(file, []byte(secret)) || len(strayFiles(t, path)) > 0 {
				t.Error("a plain copy is left")
			}
		})
	})
}
