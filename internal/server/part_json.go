package server

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/canonical"
)

// partJSON is a part of a message, of a result or of reasoning, as the API has it.
type partJSON struct {
	Type        string           `json:"type"`
	Text        *string          `json:"text,omitzero"`
	Refusal     *string          `json:"refusal,omitzero"`
	Annotations []jsontext.Value `json:"annotations,omitzero"`
	Logprobs    []jsontext.Value `json:"logprobs,omitzero"`

	ImageURL string     `json:"image_url,omitzero"`
	Detail   string     `json:"detail,omitzero"`
	Filename string     `json:"filename,omitzero"`
	FileData string     `json:"file_data,omitzero"`
	FileURL  string     `json:"file_url,omitzero"`
	Audio    *audioJSON `json:"input_audio,omitzero"`

	Rest jsontext.Value `json:",embed"`
}

type audioJSON struct {
	Data   string `json:"data"`
	Format string `json:"format"`
}

func summaryPart(text string) partJSON { return partJSON{Type: "summary_text", Text: &text} }

func outputPart(text string) partJSON {
	return partJSON{Type: "output_text", Text: &text, Annotations: []jsontext.Value{}, Logprobs: []jsontext.Value{}}
}

// text returns the text of a part that has one.
func (p partJSON) text() string { return *cmp.Or(p.Text, p.Refusal, new("")) }

// spellPart returns a block with all else that it arrived with, such as citations.
func spellPart(t *canonical.Turn, b *canonical.Block) partJSON {
	var part partJSON
	readTemplate(t, b.Wire.Form, &part)
	switch {
	case b.Kind == canonical.KindOpaque:
	case b.Kind == canonical.KindMedia:
		part.setMedia(b)
	case b.Name == "refusal" || part.Type == "refusal":
		part.Type = "refusal"
		part.Refusal = &b.Text
	case t.Role == canonical.RoleAssistant:
		output := outputPart(b.Text)
		output.Annotations = append(output.Annotations, part.Annotations...)
		output.Logprobs = append(output.Logprobs, part.Logprobs...)
		return output
	default:
		part.Type = "input_text"
		part.Text = &b.Text
	}
	return part
}

func (p *partJSON) setMedia(b *canonical.Block) {
	m := b.Media
	dataURL := ""
	if m.Data != "" {
		dataURL = "data:" + m.Type + ";base64," + m.Data
	}
	switch {
	case p.Audio != nil:
		p.Audio.Data = m.Data
	case b.Text != "": // a document that was given as text
		*p = partJSON{Type: "input_text", Text: &b.Text}
	case p.Type != "input_file" && (p.Type == "input_image" || strings.HasPrefix(m.Type, "image/")):
		p.Type = "input_image"
		p.ImageURL = cmp.Or(dataURL, m.URL)
		p.Detail = cmp.Or(p.Detail, "auto")
	default:
		p.Type = "input_file"
		p.Filename = m.Name
		p.FileData = dataURL
		p.FileURL = m.URL
	}
}
