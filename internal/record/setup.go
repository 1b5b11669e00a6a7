package record

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// Blob is a setup, or one of the two parts of it that are stored apart because
// they are large and change on their own: a system prompt, or a tool set.
type Blob struct {
	System    string            `msgpack:"1,omitempty"`
	Tools     []Tool            `msgpack:"2,omitempty"`
	SystemRef uint64            `msgpack:"3,omitempty"`
	ToolsRef  uint64            `msgpack:"4,omitempty"`
	Models    map[string]string `msgpack:"5,omitempty"`
	MaxTokens int               `msgpack:"6,omitempty"`
	Format    string            `msgpack:"7,omitempty"`
	Settings  []byte            `msgpack:"8,omitempty"`
}

// Tool is a stored [canonical.Tool].
type Tool struct {
	Name        string `msgpack:"1,omitempty"`
	Description string `msgpack:"2,omitempty"`
	Parameters  []byte `msgpack:"3,omitempty"`
	Format      string `msgpack:"4,omitempty"`
	Form        string `msgpack:"5,omitempty"`
	Item        string `msgpack:"6,omitempty"`
}

// Stored is a blob's record, and the ref that it is stored under: the start of its SHA-256.
type Stored struct {
	Ref  uint64
	Data []byte
}

// EncodeSetup returns the blobs of a setup, its own last. An empty setup has none.
func EncodeSetup(s *canonical.Setup) ([]Stored, error) {
	var blobs []Stored
	add := func(b Blob) uint64 {
		data := b.Encode()
		sum := sha256.Sum256(data)
		blobs = append(blobs, Stored{max(binary.BigEndian.Uint64(sum[:]), 1), data})
		return blobs[len(blobs)-1].Ref
	}
	own := Blob{Models: s.Models, MaxTokens: s.MaxTokens, Format: s.Format, Settings: s.Settings}
	size := len(s.System) + len(s.Settings)
	tools := make([]Tool, len(s.Tools))
	for i, t := range s.Tools {
		tools[i] = Tool{t.Name, t.Description, t.Parameters, t.Format, t.Wire.Form, t.Wire.Item}
		size += 32 + len(t.Name) + len(t.Description) + len(t.Parameters) + len(t.Format) + len(t.Wire.Form) + len(t.Wire.Item)
	}
	for format, model := range s.Models {
		size += 10 + len(format) + len(model)
	}
	if size += len(s.Format); size > stored.MaxTurnSize {
		return nil, fmt.Errorf("the system prompt, tools and settings are %w: the limit is 64 MiB", stored.ErrTooLarge)
	}
	if s.System != "" {
		own.SystemRef = add(Blob{System: s.System})
	}
	if len(tools) > 0 {
		own.ToolsRef = add(Blob{Tools: tools})
	}
	if size > 0 || s.MaxTokens != 0 {
		add(own)
	}
	return blobs, nil
}

// CanonicalTools returns the tool set that b holds.
func (b *Blob) CanonicalTools() []canonical.Tool {
	var tools []canonical.Tool
	for _, t := range b.Tools {
		tools = append(tools, canonical.Tool{
			Name: t.Name, Description: t.Description, Parameters: t.Parameters, Format: t.Format,
			Wire: canonical.Wire{Form: t.Form, Item: t.Item},
		})
	}
	return tools
}

// Encode returns the blob's record.
func (b *Blob) Encode() []byte {
	w := newWriter()
	defer w.release()
	_ = w.enc.Encode(b) // its fields are all of kinds that msgpack has
	flags, body := pack(w.buf.Bytes())
	return append([]byte{flags}, body...)
}

// DecodeBlob reads a blob. The result does not refer to data.
func DecodeBlob(data []byte) (*Blob, error) {
	if len(data) == 0 {
		return nil, errMalformed
	}
	body, err := unpack(data[0], data[1:], zeroed)
	if err != nil {
		return nil, err
	}
	b := new(Blob)
	if err := msgpack.Unmarshal(body, b); err != nil {
		return nil, fmt.Errorf("%w: %w", errMalformed, err)
	}
	return b, nil
}
