package history

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// A digest identifies what a turn says, not how it was spelled: a client echoes
// an answer in its own form, moves cache markers, and may drop reasoning.
type digest struct {
	said   uint64 // role, text, media, calls and results
	ids    uint32 // raw ids; zero if there are none
	hidden uint32 // reasoning, signatures and opaque blocks; zero if there are none
}

// digestOf returns the digest of a turn as it arrived.
func digestOf(t *canonical.Turn) digest {
	if d, ok := parseDigest(t.Redacted); ok {
		return d
	}
	d := digester{answer: t.Role == canonical.RoleAssistant}
	d.said = ident.AppendSegment(d.said, "role", string(t.Role))
	d.blocks(t.Blocks)
	return digest{sum64(d.said), uint32(sum64(d.ids)), uint32(sum64(d.hidden))}
}

func parseDigest(text string) (digest, bool) {
	const size = 8 + 4 + 4
	b, err := hex.DecodeString(text)
	if err != nil || len(b) != size {
		return digest{}, false
	}
	return digest{binary.BigEndian.Uint64(b), binary.BigEndian.Uint32(b[8:]), binary.BigEndian.Uint32(b[12:])}, true
}

func (d digest) append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, d.said)
	dst = binary.BigEndian.AppendUint32(dst, d.ids)
	return binary.BigEndian.AppendUint32(dst, d.hidden)
}

func (d digest) String() string { return hex.EncodeToString(d.append(nil)) }

// matches reports whether input that says d is the stored turn.
func (d digest) matches(t *canonical.Turn) bool {
	other := digestOf(t)
	if d.said != other.said {
		return false
	}
	if !t.Imported {
		return true // the input has been through an export, which respells ids and drops reasoning
	}
	agree := func(a, b uint32) bool { return a == b || a == 0 || b == 0 }
	return agree(d.ids, other.ids) && agree(d.hidden, other.hidden)
}

func sum64(b []byte) uint64 {
	if len(b) == 0 {
		return 0
	}
	sum := sha256.Sum256(b)
	return binary.BigEndian.Uint64(sum[:])
}

// A digester gathers the input of each of a digest's three hashes.
type digester struct {
	answer            bool
	said, ids, hidden []byte
}

func (d *digester) blocks(blocks []canonical.Block) {
	var text []byte // however it is cut into blocks
	for i := range blocks {
		b := &blocks[i]
		if b.RawID != "" {
			d.ids = ident.AppendSegment(d.ids, "id", b.RawID)
		}
		if b.Signature != "" {
			d.hidden = ident.AppendSegment(d.hidden, "signature", b.Signature)
		}
		switch b.Kind {
		case canonical.KindText:
			text = append(text, b.Text...)
		case canonical.KindCall:
			d.said = ident.AppendSegment(d.said, "call", b.Name)
			d.said = ident.AppendSegment(d.said, "arguments", jsonx.NormalArguments(b.Arguments))
		case canonical.KindResult:
			outcome := ""
			if b.IsError {
				outcome = "error"
			}
			d.said = ident.AppendSegment(d.said, "result", outcome)
			d.blocks(b.Content)
			if b.RawID == "" && b.Name != "" {
				d.ids = ident.AppendSegment(d.ids, "tool", b.Name)
			}
		case canonical.KindMedia:
			content := b.Media.Data + b.Media.URL + b.Text
			if b.Media.Lost {
				content += b.Media.Hash
			}
			d.said = ident.AppendSegment(d.said, "media", content)
			if content == "" { // the provider holds the file, and only the template names it
				d.hidden = ident.AppendSegment(d.hidden, "held", b.Wire.Form)
			}
		case canonical.KindReasoning:
			d.hidden = ident.AppendSegment(d.hidden, "reasoning", b.Text)
		default:
			d.opaque(b)
		}
	}
	d.said = ident.AppendSegment(d.said, "text", text)
}

func (d *digester) opaque(b *canonical.Block) {
	switch form := jsonx.Normal(b.Wire.Form + b.Wire.Item); {
	case b.Name == stored.CachePoint:
	case d.answer: // a client may drop it from its echo
		d.hidden = ident.AppendSegment(d.hidden, "opaque", form)
	default:
		d.said = ident.AppendSegment(d.said, "opaque", form)
	}
}
