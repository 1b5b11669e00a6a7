package migrations

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// claudeAttachment returns the blocks of an attachment that brings a file's content.
// It returns nil for any other, such as a reminder.
func claudeAttachment(attached *jsonx.Value) []canonical.Block {
	name := attached.Any("filename", "path", "planFilePath").Str()
	content := attached.Get("content")
	switch attached.Get("type").Str() {
	case "file":
		return claudeFile(name, content)
	case "nested_memory":
		return quoted("Attached file", name, content.Get("content").Str())
	case "plan_file_reference":
		return quoted("Attached file", name, attached.Get("planContent").Str())
	case "instructions":
		var blocks []canonical.Block
		for _, file := range attached.Get("files").Items() {
			blocks = append(blocks, quoted("Attached file", file.Get("path").Str(), file.Get("content").Str())...)
		}
		return blocks
	case "directory":
		return quoted("Attached directory", name, content.Str())
	case "selected_lines_in_ide":
		return quoted("Selected lines", name, content.Str())
	case "edited_text_file":
		return quoted("Changed file", name, attached.Get("snippet").Str())
	}
	return nil
}

// claudeFile reads a file as the Read tool returns it.
func claudeFile(name string, content *jsonx.Value) []canonical.Block {
	file := content.Get("file")
	data := file.Get("base64").Str()
	if data == "" {
		return quoted("Attached file", name, cmp.Or(file.Any("content", "cells").Literal(), content.Str()))
	}
	mimeType := file.Get("type").Str()
	if content.Get("type").Str() == "pdf" {
		mimeType = "application/pdf"
	}
	return []canonical.Block{canonical.Text("[Attached file: " + name + "]"), mediaBlock(mimeType, data, "", "")}
}

// quoted returns text under a label that says what it is, or nil if there is none.
func quoted(label, name, text string) []canonical.Block {
	if text == "" {
		return nil
	}
	return []canonical.Block{canonical.Text("[" + label + ": " + name + "]\n" + fenced("", text))}
}
