package checksum

import (
	"bytes"
	"errors"
	"testing"

	"github.com/histstore/histstore/store"
)

func TestStoredForm(t *testing.T) {
	// CRC32C("123456789") is the standard check value e3069283.
	got := Append(nil, []byte("12"), []byte("3456789"))
	if want := "3456789\x81\x92\x06\xe3"; string(got) != want {
		t.Errorf("Append = %q, want %q", got, want)
	}
}

func TestRoundTrip(t *testing.T) {
	key := []byte("chat\x00t1")
	for _, value := range []string{"", "hello"} {
		stored := Append(nil, key, []byte(value))
		got, err := Verify(key, stored)
		if err != nil || got == nil || string(got) != value {
			t.Errorf("Verify = %q, %v, want %q", got, err, value)
		}
		if n := testing.AllocsPerRun(10, func() { _, _ = Verify(key, stored) }); n != 0 {
			t.Errorf("Verify allocates %v times", n)
		}
	}
}

func TestDamage(t *testing.T) {
	const key = "chat\x00t1"
	entry := Append([]byte(key), []byte(key), []byte("hello"))
	wantCorrupt := func(entry []byte, border int) {
		t.Helper()
		_, err := Verify(entry[:border], entry[border:])
		if e, ok := errors.AsType[*store.CorruptError](err); !ok || e.Conversation != "chat" {
			t.Errorf("Verify(%q, %q) = %v, want damage in chat", entry[:border], entry[border:], err)
		}
	}
	for bit := len("chat\x00") * 8; bit < len(entry)*8; bit++ {
		flipped := bytes.Clone(entry)
		flipped[bit/8] ^= 1 << (bit % 8)
		wantCorrupt(flipped, len(key))
	}
	for n := len(key); n < len(entry); n++ {
		wantCorrupt(entry[:n], len(key))
	}
	wantCorrupt(entry, len(key)+1)
}

func TestConversation(t *testing.T) {
	for key, want := range map[string]string{"a\x00b\x00": "a", "\x00Index": "", "plain": ""} {
		if got := Conversation([]byte(key)); got != want {
			t.Errorf("Conversation(%q) = %q, want %q", key, got, want)
		}
	}
}
