package migrations

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
)

// shareGPTClasses are the classes of file. Each is the name of a field, and of the tag that stands for one in text.
var shareGPTClasses = []string{"image", "video", "audio"}

var shareGPTFileTag = regexp.MustCompile(`<(image|video|audio)>`)

// shareGPTTagsFiles reports whether doc is in LLaMA-Factory's other form: it has messages
// with a role and a text, and beside them a list of files for which tags in the texts stand.
func shareGPTTagsFiles(doc *jsonx.Value) bool {
	messages := doc.Get("messages").Items()
	if doc.Get("model") != nil || slices.ContainsFunc(messages, shareGPTIsNotPlain) {
		return false
	}
	return slices.ContainsFunc(shareGPTClasses, func(class string) bool {
		hasTag := func(msg *jsonx.Value) bool { return strings.Contains(msg.Get("content").Str(), "<"+class+">") }
		return len(doc.Get(class+"s").Items()) > 0 && slices.ContainsFunc(messages, hasTag)
	})
}

func shareGPTIsNotPlain(msg *jsonx.Value) bool {
	return msg.Get("role") == nil || msg.Get("content").Kind() > jsonx.String
}

// shareGPTFiles are the files of a conversation that have no place yet, by class.
type shareGPTFiles map[string][]*jsonx.Value

func takeShareGPTFiles(doc *jsonx.Value) shareGPTFiles {
	files := shareGPTFiles{}
	for _, class := range shareGPTClasses {
		field := column(doc, class+"s", class)
		if field.Empty() || field.Kind() < jsonx.String {
			continue
		}
		files[class] = items(field)
		doc.Delete(field.Name)
	}
	return files
}

// withFiles puts the next files in the place of their tags. A tag for which there is none stays text.
func (r *shareGPTReader) withFiles(text string) []canonical.Block {
	if len(r.files) == 0 {
		return appendText(nil, text)
	}
	var blocks []canonical.Block
	start := 0
	for _, match := range shareGPTFileTag.FindAllStringSubmatchIndex(text, -1) {
		class := text[match[2]:match[3]]
		if len(r.files[class]) > 0 {
			blocks = appendText(blocks, strings.TrimSpace(text[start:match[0]]))
			blocks = append(blocks, r.nextFile(class))
			start = match[1]
		}
	}
	if start == 0 {
		return appendText(nil, text)
	}
	return appendText(blocks, strings.TrimSpace(text[start:]))
}

// attachOtherFiles gives the files that no tag stands for to the user's first turn.
func (r *shareGPTReader) attachOtherFiles() {
	var blocks []canonical.Block
	for _, class := range shareGPTClasses {
		for len(r.files[class]) > 0 {
			blocks = append(blocks, r.nextFile(class))
		}
	}
	if len(blocks) == 0 {
		return
	}
	for i := range r.turns {
		if t := &r.turns[i]; t.Role == canonical.RoleUser {
			t.Blocks = append(blocks, t.Blocks...)
			return
		}
	}
	r.place = "files"
	r.doubt("they are left out, as the user has no turn")
}

// nextFile reads a path, a URL or base64, or the object with "bytes" and "path" that Hugging Face writes.
func (r *shareGPTReader) nextFile(class string) canonical.Block {
	file := r.files[class][0]
	r.files[class] = r.files[class][1:]
	if data := file.Get("bytes").Str(); data != "" {
		return mediaBlock(class+"/*", data, "", "")
	}
	address := file.Literal()
	if named := column(file, "path", "url", "src"); named != nil {
		address = named.Literal()
	}
	switch {
	case media.IsOnWeb(address) || strings.HasPrefix(address, "data:"):
		return mediaBlock(class+"/*", "", address, "")
	case media.IsBareBase64(address):
		return mediaBlock(class+"/*", address, "", "")
	}
	mimeType := media.TypeOfExtension(strings.TrimPrefix(path.Ext(address), "."), class+"/*")
	return r.attached(r.firstLine, address, address, mimeType)
}
