package canonical

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash/fnv"
	"strconv"

	"github.com/google/uuid"

	"github.com/histstore/histstore/internal/ident"
)

// CallIDPrefix begins every canonical call id. 24 characters of base64url follow it.
const CallIDPrefix = "hist_tool_"

// CallID derives the id of a turn's index-th call, counted from 0. format is
// the one that the turn arrived in. Any input may be empty. Arguments are no
// input, so redaction keeps ids.
func CallID(format, rawID, tool, turnKey string, index int) string {
	b := ident.AppendSegment(make([]byte, 0, 256), "provider", format)
	b = ident.AppendSegment(b, "rawId", rawID)
	b = ident.AppendSegment(b, "toolName", tool)
	b = ident.AppendSegment(b, "turnKey", turnKey)
	b = ident.AppendSegment(b, "callIndex", strconv.Itoa(index))
	sum := sha256.Sum256(b)
	return CallIDPrefix + base64.RawURLEncoding.EncodeToString(sum[:18])
}

var turnNamespace = uuid.MustParse("95d3c1a4-6f0b-5c7e-9a42-1b8e7d30f5c6")

// TurnKey is the key that a turn gets if its caller gives none. Once minted it
// is a stored fact: a fork keeps the keys of its source.
func TurnKey(conversation string, seq int) string {
	return uuid.NewSHA1(turnNamespace, []byte(conversation+"\x00"+strconv.Itoa(seq))).String()
}

// Segment is one labelled input of [SegmentHash].
type Segment struct {
	Label string
	Data  []byte
}

// SegmentHash is FNV-1a 64 over the segments, each laid out as its label, 0x00,
// its length as a little-endian uint32, its data and 0xFF.
func SegmentHash(segments ...Segment) uint64 {
	h := fnv.New64a()
	for _, s := range segments {
		h.Write(ident.AppendSegment(nil, s.Label, s.Data))
	}
	return h.Sum64()
}

// ContextID names a conversation by how it starts: its system prompt, and the
// role and text of its first other turn. It is "" if there is no such turn.
// Many chats start alike, so it is no proof of identity.
func ContextID(turns []Turn) string {
	var system []Block
	for _, t := range turns {
		if t.Role == RoleSystem {
			system = append(system, t.Blocks...)
			continue
		}
		role := RoleUser
		if t.Role == RoleAssistant {
			role = RoleAssistant
		}
		segments := []Segment{{"system", []byte(joinText(system))}, {"role", []byte(role)}, {"content", []byte(t.Text())}}
		if len(segments[0].Data) == 0 {
			segments = segments[1:]
		}
		return fmt.Sprintf("ctx_%016x", SegmentHash(segments...))
	}
	return ""
}
