package bolt

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

func TestPagesStayWellFilled(t *testing.T) {
	for name, load := range map[string]struct{ idSize, commits, turnsEach int }{
		"interleaved appends": {36, 500, 2},
		"long ids":            {500, 200, 2},
		"bulk loads":          {36, 3, 300},
	} {
		t.Run(name, func(t *testing.T) {
			s, rng := openAt(t, tempPath(t), Options{}), rand.New(rand.NewPCG(3, 3))
			for commit := range load.commits {
				var entries []store.Entry
				for chat := range 16 {
					id := fmt.Sprintf("%0*d", load.idSize, chat)
					for i := range load.turnsEach {
						entries = append(entries, store.Entry{Key: turnKey(id, uint64(commit*load.turnsEach+i)), Value: noise(rng, rng.IntN(2000))})
					}
					entries = append(entries, set(id+"\x00z", "header"))
				}
				check(t, write(s, entries...))
			}
			check(t, s.file.db.View(func(tx *bbolt.Tx) error {
				stats := tx.Bucket([]byte(pages.BucketName)).Stats()
				branches, leaves := 100*stats.BranchInuse/stats.BranchAlloc, 100*stats.LeafInuse/stats.LeafAlloc
				if branches < 30 || leaves < 75 {
					t.Errorf("branches are %d%% full, and leaves %d%%", branches, leaves)
				}
				return nil
			}))
		})
	}
}
