package scrub

import (
	"bytes"
	"encoding/base64"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
)

// Each stored string is either rewritten or kept. One is kept if ids derive from
// it, if things are found by it, or if exports read it as a word of a protocol.

// Turn scrubs a turn in place, less its request and its notes.
func (s *Scrubber) Turn(t *canonical.Turn) {
	s.Keep(t.Key, t.Origin.Format, t.Origin.Model, t.Stop)
	t.Origin.Provider = s.Text(t.Origin.Provider)
	t.Wire = s.template(t.Wire)
	t.Metadata = s.TurnMap(t.Metadata)
	s.billing(&t.Billing)
	s.blocks(t.Blocks)
}

// TurnMap is [Scrubber.Map] for a turn's metadata or notes, in which the server's marks stay.
func (s *Scrubber) TurnMap(m map[string]string) map[string]string {
	out := s.Map(stored.WithoutMarks(m))
	for key, value := range m {
		if stored.IsMark(key) {
			s.Keep(value)
			out[key] = value
		}
	}
	return out
}

func (s *Scrubber) billing(b *canonical.Billing) {
	b.ResponseID = s.Text(b.ResponseID)
	s.Keep(b.Tier)
	s.Keep(slices.Collect(maps.Keys(b.ServerCalls))...)
	s.Keep(slices.Collect(maps.Keys(b.Advisors))...)
}

// Request scrubs the request of an answer in place. It may be nil.
func (s *Scrubber) Request(r *canonical.Request) {
	if r == nil {
		return
	}
	s.Keep(r.Format, r.Model, r.IDs, r.ToolChoice)
	r.Set = s.object(r.Set, false)
	r.Prompt = s.Text(r.Prompt)
	if r.Once != nil {
		s.override(r.Once)
	}
}

func (s *Scrubber) override(o *canonical.Override) {
	o.System = s.Text(o.System)
	o.Tools = record.AppendTools(o.Tools[:0], s.tools(record.NewTools(o.Tools)))
	s.settings(&o.Settings)
}

func (s *Scrubber) settings(settings *canonical.Settings) {
	s.Keep(settings.Effort)
	settings.Schema = s.object(settings.Schema, true)
	for i, text := range settings.Stop {
		settings.Stop[i] = s.Text(text)
	}
}

func (s *Scrubber) blocks(blocks []canonical.Block) {
	for i := range blocks {
		s.block(&blocks[i])
	}
}

func (s *Scrubber) block(b *canonical.Block) {
	before := s.Matches
	b.Text = s.Text(b.Text)
	b.Arguments = s.json(b.Arguments)
	b.Wire.Form = s.template(b.Wire.Form)
	b.Wire.Item = s.template(b.Wire.Item)
	s.blocks(b.Content)
	s.Finds(b.Signature)
	if b.Media != nil {
		s.media(b)
	}
	if s.Matches > before {
		b.Signature = "" // it no longer fits the block
		if b.Kind == canonical.KindOpaque && b.Wire.Form+b.Wire.Item == "" {
			*b = canonical.Text(s.Replacement)
		}
	}
	s.Keep(b.RawID, b.Name, b.Wire.ItemID)
	if b.Media != nil {
		s.Keep(b.Media.Type)
	}
}

func (s *Scrubber) media(b *canonical.Block) {
	m := b.Media
	head, data := cutDataURL(m.URL)
	url := s.Text(head)
	if url != head {
		*b = canonical.Text("[Attachment: " + url + "]") // a provider that cannot fetch it refuses the request
		return
	}
	m.Name = s.Text(m.Name)
	m.URL = head + s.attachment(data)
	m.Data = s.data(m.Data)
}

// data scrubs the data of an attachment, which is base64 or a whole data URL.
func (s *Scrubber) data(text string) string {
	head, data := cutDataURL(text)
	if data == "" {
		return s.attachment(text)
	}
	return s.Text(head) + s.attachment(data)
}

// cutDataURL cuts the base64 off a data URL. Of any other text, all is the head.
func cutDataURL(text string) (head, data string) {
	_, data, _ = media.SplitDataURL(text)
	return text[:len(text)-len(data)], data
}

// IsText reports whether an attachment's bytes are searched.
func IsText(data []byte) bool { return utf8.Valid(data) && !bytes.HasPrefix(data, []byte("%PDF")) }

// attachment scrubs the base64 of an attachment that is text. Whatever type it
// claims and however it is encoded, an export may send it as text.
func (s *Scrubber) attachment(encoded string) string {
	data, err := media.DecodeBase64(encoded)
	if err != nil {
		return s.Text(encoded)
	}
	if !IsText(data) {
		return encoded
	}
	text := s.Text(string(data))
	if text == string(data) {
		return encoded
	}
	return base64.StdEncoding.EncodeToString([]byte(text))
}

// Blob scrubs a stored setup in place.
func (s *Scrubber) Blob(b *record.Blob) {
	s.Keep(b.Format)
	for format, model := range b.Models {
		s.Keep(format, model)
	}
	for _, a := range b.Avoid {
		s.Keep(a.Format, a.Model, a.What, a.Name, a.Value)
	}
	b.System = s.Text(b.System)
	b.Settings = s.object(b.Settings, false)
	b.Tools = s.tools(b.Tools)
	s.settings(&b.Portable)
}

func (s *Scrubber) tools(tools []record.Tool) []record.Tool {
	for i := range tools {
		tool := &tools[i]
		s.Keep(tool.Name, tool.Format)
		tool.Description = s.Text(tool.Description)
		tool.Parameters = s.object(tool.Parameters, true)
		tool.Form = s.template(tool.Form)
		tool.Item = s.template(tool.Item)
	}
	// A provider's own tool is only a template, and nothing is left of it without that.
	return slices.DeleteFunc(tools, func(t record.Tool) bool { return t.Name == "" && t.Form == "" })
}
