package migrations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// chatGPTMembers are those of a message that are read, or that are only for display.
var chatGPTMembers = []string{
	"id", "author", "create_time", "update_time", "content", "status", "end_turn", "weight", "metadata", "recipient", "channel",
}

// chatGPTTextFields names the members that hold the text of each type of content that has nothing else.
var chatGPTTextFields = map[string][]string{
	"citable_code_output":     {"output_str"},
	"execution_output":        {"text"},
	"model_editable_context":  {"model_set_context", "repository", "repo_summary", "structured_context"},
	"sonic_webpage":           {"title", "url", "snippet", "text"},
	"system_error":            {"name", "text"},
	"tether_browsing_code":    {"text"},
	"tether_browsing_display": {"summary", "result"},
	"tether_quote":            {"title", "url", "text"},
	"user_editable_context":   {"user_profile", "user_instructions"},

	// These are only for display, such as "Thought for 5 seconds".
	"reasoning_recap": nil,
	"super_widget":    nil,
}

// chatGPTContent gathers the blocks of one message.
type chatGPTContent struct {
	*input
	line    int
	message *jsonx.Value
	blocks  []canonical.Block

	uploads    map[string]*jsonx.Value // by id, those that no part has pointed to so far
	recordings []canonical.Block
}

func (c *chatGPTChat) blocks(m *jsonx.Value) ([]canonical.Block, error) {
	r := chatGPTContent{input: c.input, line: c.firstLine, message: m, uploads: map[string]*jsonx.Value{}}
	about := m.Get("metadata")
	for _, upload := range about.Get("attachments").Items() {
		r.uploads[upload.Get("id").Str()] = upload
	}
	if err := r.content(m.Get("content")); err != nil {
		return nil, err
	}
	if len(r.blocks) == 0 {
		r.textInMetadata(about)
	}
	r.addRecordings()
	r.filesInMetadata(about)
	if err := checkMembers(m, chatGPTMembers, r.blocks); err != nil {
		return nil, err
	}
	mayHaveMarkers := keyword(m.Get("author", "role")) != "user" && chatGPTRecipient(m) == ""
	if mayHaveMarkers {
		return chatGPTWithoutMarkers(r.blocks, about.Get("content_references")), nil
	}
	return r.blocks, nil
}

func (r *chatGPTContent) text(text string) { r.blocks = appendText(r.blocks, text) }

func (r *chatGPTContent) content(content *jsonx.Value) error {
	if content.Empty() {
		return nil
	}
	if content.Kind() != jsonx.Object {
		return fmt.Errorf("its content is %s, and no object", content.Kind())
	}
	switch kind := content.Get("content_type").Str(); kind {
	case "text", "multimodal_text":
		if err := r.parts(content.Any("parts", "text")); err != nil {
			return err
		}
		return checkMembers(content, []string{"content_type", "parts", "text"}, r.blocks)
	case "code":
		r.code(content)
	case "thoughts":
		r.thoughts(content.Get("thoughts"))
	case "computer_output":
		r.text(fieldLines(content.Get("state"), "title", "url", "dom"))
		r.image(content.Get("screenshot", "asset_pointer").Str())
	case "app_pairing_content":
		r.text(content.Get("custom_instructions").Str())
		for _, part := range content.Get("context_parts").Items() {
			r.text(cmp.Or(part.Get("text"), part).Literal())
		}
	default:
		fields, known := chatGPTTextFields[kind]
		if !known {
			return r.part(content)
		}
		r.text(fieldLines(content, fields...))
	}
	return nil
}

func (r *chatGPTContent) code(content *jsonx.Value) {
	code := content.Get("text").Literal()
	isShown := keyword(r.message.Get("author", "role")) != "tool" && chatGPTRecipient(r.message) == ""
	if isShown && code != "" {
		code = fenced(strings.TrimPrefix(content.Get("language").Str(), "unknown"), code)
	}
	r.text(code)
}

func (r *chatGPTContent) thoughts(thoughts *jsonx.Value) {
	for _, thought := range items(thoughts) {
		if text := cmp.Or(fieldLines(thought, "summary", "content"), thought.Str()); text != "" {
			r.blocks = append(r.blocks, reasoningBlock(text, ""))
		}
	}
}

func (r *chatGPTContent) parts(parts *jsonx.Value) error {
	for _, part := range items(parts) {
		if err := r.part(part); err != nil {
			return err
		}
	}
	return nil
}

func (r *chatGPTContent) part(part *jsonx.Value) error {
	if part.Kind() != jsonx.Object {
		r.text(part.Literal())
		return nil
	}
	switch kind := part.Any("content_type", "type").Str(); kind {
	case "text", "audio_transcription":
		r.text(part.Get("text").Literal())
	case "image_asset_pointer":
		r.image(part.Get("asset_pointer").Str())
	case "audio_asset_pointer":
		r.record(part.Get("asset_pointer").Str(), "audio/*")
	case "real_time_user_audio_video_asset_pointer":
		r.record(part.Get("audio_asset_pointer", "asset_pointer").Str(), "audio/*")
		r.record(part.Get("video_container_asset_pointer", "asset_pointer").Str(), "video/*")
	default:
		return r.unknownPart(r.line, kind, part)
	}
	return nil
}

func (r *chatGPTContent) image(pointer string) {
	if pointer != "" {
		r.blocks = append(r.blocks, r.file(pointer, "image/*"))
	}
}

func (r *chatGPTContent) record(pointer, mimeType string) {
	if pointer != "" {
		r.recordings = append(r.recordings, r.file(pointer, mimeType))
	}
}

// addRecordings does not name a missing recording where its transcript stands for it.
func (r *chatGPTContent) addRecordings() {
	if hasKind(r.blocks, canonical.KindText) {
		r.recordings = slices.DeleteFunc(r.recordings, func(b canonical.Block) bool { return b.Kind != canonical.KindMedia })
	}
	r.blocks = append(r.blocks, r.recordings...)
}

// file returns the block for a file's id, or for a pointer such as "sediment://file_1".
func (r *chatGPTContent) file(pointer, mimeType string) canonical.Block {
	if strings.HasPrefix(pointer, "data:") {
		return mediaBlock(mimeType, "", pointer, "")
	}
	id := pointer
	if _, after, ok := strings.Cut(pointer, "://"); ok {
		id = after
	}
	upload := r.uploads[id]
	delete(r.uploads, id)
	return r.attached(r.line, id, upload.Get("name").Str(), cmp.Or(upload.Field("mimeType").Str(), mimeType))
}

// textInMetadata is for a message with empty content. Search results and older custom instructions are kept so.
func (r *chatGPTContent) textInMetadata(about *jsonx.Value) {
	r.text(fieldLines(about.Get("user_context_message_data"), "about_user_message", "about_model_message"))
	if keyword(r.message.Get("author", "role")) != "tool" {
		return
	}
	for _, group := range about.Get("search_result_groups").Items() {
		for _, entry := range group.Get("entries").Items() {
			r.text(fieldLines(entry, "title", "url", "snippet"))
		}
	}
}

// filesInMetadata adds the plots that code has drawn, and the uploads that no part points to.
func (r *chatGPTContent) filesInMetadata(about *jsonx.Value) {
	for _, output := range about.Get("aggregate_result", "messages").Items() {
		r.image(output.Get("image_url").Str())
	}
	for _, upload := range about.Get("attachments").Items() {
		if id := upload.Get("id").Str(); r.uploads[id] != nil {
			r.blocks = append(r.blocks, r.file(id, ""))
		}
	}
}
