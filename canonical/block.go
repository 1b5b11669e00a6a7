package canonical

import "encoding/base64"

// Kind says what a block is, and so which of its fields count.
type Kind string

// The kinds of block.
const (
	KindText      Kind = "text"      // Text
	KindCall      Kind = "call"      // ID, RawID, Name, Arguments
	KindResult    Kind = "result"    // ID, RawID, Name, Content, IsError
	KindReasoning Kind = "reasoning" // Text, Signature
	KindMedia     Kind = "media"     // Media, and Text for a document given as text
	KindOpaque    Kind = "opaque"    // Wire, with its type in Name: all else that a provider sends
)

// Block is one part of a turn.
type Block struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text,omitzero"`

	// ID is the canonical id of a call, or of the call that a result answers;
	// it is empty on a result that answers none. The store sets it.
	ID string `json:"id,omitzero"`
	// RawID is the id that the block arrived with, if any.
	RawID string `json:"raw_id,omitzero"`
	// Name is the tool's name. A result need not have it. On other kinds it is the
	// format's word for a variety of the kind, such as "redacted" reasoning.
	Name string `json:"name,omitzero"`
	// Arguments are as the model wrote them: usually a JSON object, but not always JSON.
	Arguments string `json:"arguments,omitzero"`

	// Content is a result's text, media and opaque blocks.
	Content []Block `json:"content,omitempty"`
	IsError bool    `json:"is_error,omitzero"`

	// Signature is a provider's seal on reasoning, or the reasoning encrypted.
	// Gemini puts one on blocks of any kind.
	Signature string `json:"signature,omitzero"`
	Media     *Media `json:"media,omitzero"`
	Wire      Wire   `json:"wire,omitzero"`
}

// Media is an image, a document, or a recording. One with none of Data, URL and
// Hash is held by the provider that it came from.
type Media struct {
	Type string `json:"type,omitzero"` // a MIME type; "image/*" and the like if only that much is known
	Data string `json:"data,omitzero"` // base64
	URL  string `json:"url,omitzero"`
	Name string `json:"name,omitzero"`

	// Hash and Size take the place of bytes that a read has skipped, or that are lost. Hash is their
	// SHA-256 in hex, which Conversation.Attachment in package history takes. Size is in bytes.
	Hash string `json:"hash,omitzero"`
	Size int    `json:"size,omitzero"`
	// Lost says that damage has taken the bytes. An export names the attachment in its place.
	Lost bool `json:"lost,omitzero"`
}

// Wire keeps what these types have no field for, so that a block or a tool goes
// back to the format it came from as it came. No other format sees it.
//
// Form and Item are templates: the JSON as it arrived, with a hole such as $text
// wherever a value was taken out into a field, and each real dollar sign
// doubled. They are empty where the format's usual form was used.
type Wire struct {
	Form string `json:"form,omitzero"`
	// Item is the entry that holds this block and those that follow, where a
	// format has such a level: a Responses message, a Gemini tool.
	Item string `json:"item,omitzero"`
	// ItemID is a Responses item's own id.
	ItemID string `json:"item_id,omitzero"`
}

// Text returns a text block.
func Text(text string) Block { return Block{Kind: KindText, Text: text} }

// Call returns a tool call. rawID may be empty.
func Call(rawID, tool, arguments string) Block {
	return Block{Kind: KindCall, RawID: rawID, Name: tool, Arguments: arguments}
}

// Attachment returns a media block that holds data of the given MIME type.
func Attachment(mimeType string, data []byte) Block {
	return Block{Kind: KindMedia, Media: &Media{Type: mimeType, Data: base64.StdEncoding.EncodeToString(data)}}
}

// Output returns a result's text blocks, joined by line feeds.
func (b Block) Output() string { return joinText(b.Content) }
