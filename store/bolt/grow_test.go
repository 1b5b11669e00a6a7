package bolt

import (
	"bytes"
	"os"
	"slices"
	"testing"
)

func TestRoomIsPreallocatedBeyondThePagesInUse(t *testing.T) {
	s := openAt(t, tempPath(t), Options{})
	record := bytes.Repeat([]byte("x"), 5000)
	tail := func() (int64, []byte) {
		end := must(s.file.lastMeta()).Size()
		return end, must(os.ReadFile(s.path))[end:]
	}
	must(appendTurns(s, "a", slices.Repeat([][]byte{record}, 100)...)) // too large to preallocate after
	end, room := tail()
	must(s.file.os.WriteAt(bytes.Repeat([]byte("?"), len(room)), end))

	for range 12 {
		must(appendTurns(s, "a", record))
	}
	later, rest := tail()
	if later == end || later+int64(len(rest)) != end+int64(len(room)) || bytes.Contains(rest, []byte("?")) {
		t.Errorf("the room after %d bytes was %d, and after %d is %d, or was not written", end, len(room), later, len(rest))
	}
	wantSound(t, s)
	if countTurns(t, s, "a") != 112 {
		t.Error("a turn is lost")
	}
}
