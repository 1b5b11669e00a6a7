package systemtest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/replay"
)

// testdata/v2/history.db has the conversations of testdata/v1, as version 2 first wrote
// them. Each map of each record has both kinds of optional field, there are entries in
// both kinds of optional table, global ones too, and one conversation lacks its version
// mark. Every later release must open it whole, so it is never written again.
const v2Digest = "2fd787556d981f70bc9f944d03b328992fe69718fc9fbf4191be66707fcc91ee"

// The optional fields and entries hold this text if they are primary.
const v2Primary = "primary, from the future"

func copyV2(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(projectRoot, "testdata", "v2", "history.db"))
	must(t, err)
	if digest := fmt.Sprintf("%x", sha256.Sum256(data)); digest != v2Digest {
		t.Fatalf("history.db has been changed: its SHA-256 is %s", digest)
	}
	return writeImage(t, data)
}

func TestVersion2Exports(t *testing.T) { wantV1Exports(t, openSound(t, copyV2(t))) }

func TestVersion2GoesOn(t *testing.T) {
	path := copyV2(t)
	optional := func() int { return bytes.Count(fmt.Append(nil, entriesOf(t, path)), []byte(v2Primary)) }
	before := optional()
	h := open(t, path)
	processors, err := replay.Processors(t.Context(), h, "app")
	must(t, err)
	wantSame(t, 2, len(processors))

	done, err := h.Conversation("app").Append(t.Context(), canonical.Result("open", "Far too."))
	must(t, err)
	if done.Turns[0].Blocks[0].ID == "" {
		t.Error("the unanswered call is lost")
	}
	_, err = h.Upgrade(t.Context(), history.UpgradeOptions{})
	must(t, err)
	wantVerified(t, h)
	if after := optional(); before == 0 || after != before {
		t.Errorf("%d primary fields and entries have become %d", before, after)
	}
}
