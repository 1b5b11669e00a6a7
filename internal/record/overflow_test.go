package record

import (
	"fmt"
	"hash/crc32"
	"testing"

	"github.com/histstore/histstore/internal/pairing"
)

// The lists of a call follow from the formats' schemes of ids, so a new scheme would change what is stored.
func TestTheOverflowKeepsItsKeys(t *testing.T) {
	sum := crc32.NewIEEE()
	for _, rawID := range []string{"", "call_1"} {
		call := pairing.Call{ID: "hist_tool_iRyjFj37ZZFCXfMdNjnbpQCr", RawID: rawID, Name: "files.read", Seq: 2, Number: 7}
		_, _ = fmt.Fprint(sum, OverflowEntries("c", &call))
	}
	if got := sum.Sum32(); got != 1192707926 {
		t.Errorf("the entries have the checksum %d: give the overflow a new table, and the header a new mark for it", got)
	}
}
