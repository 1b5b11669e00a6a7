package record

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/stored"
)

// Setup is a [canonical.Setup] as the three blobs that hold it.
type Setup struct {
	Own    Blob
	System Blob
	Tools  Blob
}

// NewSetup splits a setup into its blobs.
func NewSetup(s *canonical.Setup) *Setup {
	return &Setup{
		Own:    Blob{Models: s.Models, MaxTokens: s.MaxTokens, Format: s.Format, Settings: s.Settings, Avoid: s.Avoid, Portable: s.Portable},
		System: Blob{System: s.System},
		Tools:  Blob{Tools: NewTools(s.Tools)},
	}
}

// Canonical joins the blobs.
func (s *Setup) Canonical() *canonical.Setup {
	return &canonical.Setup{
		System: s.System.System, Tools: AppendTools(nil, s.Tools.Tools),
		Models: s.Own.Models, MaxTokens: s.Own.MaxTokens, Format: s.Own.Format, Settings: s.Own.Settings,
		Avoid: s.Own.Avoid, Portable: s.Own.Portable,
	}
}

// NewTools returns tools as they are stored.
func NewTools(tools []canonical.Tool) []Tool {
	var list []Tool
	for _, t := range tools {
		list = append(list, Tool{
			Name: t.Name, Description: t.Description, Parameters: t.Parameters, Format: t.Format,
			Form: t.Wire.Form, Item: t.Wire.Item,
		})
	}
	return list
}

// AppendTools appends stored tools to a list.
func AppendTools(list []canonical.Tool, tools []Tool) []canonical.Tool {
	for _, t := range tools {
		list = append(list, canonical.Tool{
			Name: t.Name, Description: t.Description, Parameters: t.Parameters, Format: t.Format,
			Wire: canonical.Wire{Form: t.Form, Item: t.Item},
		})
	}
	return list
}

// Inherit takes over the primary unknown fields of the setup that s replaces: those
// of the setup itself, and those of the prompt, the tool set and each tool that stay the same.
func (s *Setup) Inherit(old *Setup) {
	s.Own.Unknown = old.Own.Unknown.Primary()
	if s.System.System == old.System.System {
		s.System.Unknown = old.System.Unknown.Primary()
	}
	if !old.Tools.HasUnknown() {
		return
	}
	if slices.EqualFunc(s.Tools.Tools, old.Tools.Tools, sameTool) {
		s.Tools.Unknown = old.Tools.Unknown.Primary()
	}
	for _, oldTool := range old.Tools.Tools {
		for i := range s.Tools.Tools {
			if tool := &s.Tools.Tools[i]; sameTool(*tool, oldTool) {
				tool.Unknown = oldTool.Unknown.Primary()
			}
		}
	}
}

func sameTool(a, b Tool) bool {
	a.Unknown = b.Unknown
	return reflect.DeepEqual(a, b)
}

// EncodedBlob is a blob's record, and the ref that it is stored under: the start of its SHA-256.
type EncodedBlob struct {
	Ref  uint64
	Data []byte
}

// Encode returns the records of a setup's blobs, its own last. An empty setup has none.
func (s *Setup) Encode() ([]EncodedBlob, error) {
	size := s.size()
	if size > stored.MaxTurnSize {
		return nil, fmt.Errorf("the system prompt, tools and settings are %w: the limit is 64 MiB", stored.ErrTooLarge)
	}
	var blobs []EncodedBlob
	add := func(b *Blob) uint64 {
		data := b.Encode()
		sum := sha256.Sum256(data)
		ref := max(binary.BigEndian.Uint64(sum[:]), 1) // zero means no blob
		blobs = append(blobs, EncodedBlob{ref, data})
		return ref
	}
	own := s.Own
	if s.System.System != "" {
		own.SystemRef = add(&s.System)
	}
	if len(s.Tools.Tools) > 0 {
		own.ToolsRef = add(&s.Tools)
	}
	if size > 0 || own.MaxTokens != 0 || !portable.IsZero(&own.Portable) || len(own.Unknown) > 0 {
		add(&own)
	}
	return blobs, nil
}

// size returns about how many bytes the blobs take before compression.
func (s *Setup) size() int {
	const toolOverhead, modelOverhead, avoidanceOverhead = 32, 10, 32
	size := len(s.System.System) + len(s.Own.Settings) + len(s.Own.Format) + len(s.Own.Portable.Schema)
	for _, text := range s.Own.Portable.Stop {
		size += len(text)
	}
	for _, t := range s.Tools.Tools {
		size += toolOverhead + len(t.Name) + len(t.Description) + len(t.Parameters) + len(t.Format) + len(t.Form) + len(t.Item)
	}
	for format, model := range s.Own.Models {
		size += modelOverhead + len(format) + len(model)
	}
	for _, a := range s.Own.Avoid {
		size += avoidanceOverhead + len(a.Format) + len(a.Model) + len(a.What) + len(a.Name) + len(a.Value)
	}
	return size
}
