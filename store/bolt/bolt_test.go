package bolt

import (
	"path/filepath"
	"testing"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		s, err := Open(filepath.Join(t.TempDir(), "a.db"), Options{})
		if err != nil {
			t.Fatal(err)
		}
		return s
	})
}
