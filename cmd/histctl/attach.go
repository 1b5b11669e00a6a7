package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/textfile"
)

// maxAttachment is the most bytes whose base64 fits a turn.
const maxAttachment = stored.MaxTurnSize / 4 * 3

var errAttachmentSize = fmt.Errorf("%w: the limit for an attachment is %d MiB", history.ErrTooLarge, maxAttachment>>20)

func readAttachments(ctx context.Context, paths []string) ([]canonical.Block, error) {
	var blocks []canonical.Block
	for _, path := range paths {
		if path == "" {
			return nil, usagef("--attach is empty")
		}
		in, err := openInput(ctx, path)
		if err != nil {
			return nil, err
		}
		block, err := readAttachment(in, path)
		in.close()
		if err != nil {
			return nil, fileError(path, err)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// readAttachment goes by a file's bytes, and where they have no signature by its name. A text becomes UTF-8.
func readAttachment(in io.Reader, path string) (canonical.Block, error) {
	data, err := readUpToLimit(in)
	if err != nil {
		return canonical.Block{}, err
	}
	mimeType := media.TypeOfFile(path, data)
	if mimeType == "" || strings.HasPrefix(mimeType, "text/") {
		mimeType, data, err = asText(mimeType, data)
	}
	if err == nil && len(data) == 0 {
		err = errors.New("it is empty")
	}
	block := canonical.Attachment(mimeType, data)
	if path != "-" {
		block.Media.Name = filepath.Base(path)
	}
	return block, err
}

// asText reads a file whose type is a text's, or is unknown. One of an unknown type need not be a text.
func asText(mimeType string, data []byte) (string, []byte, error) {
	in, err := textfile.NewReader(bytes.NewReader(data))
	var text []byte
	if err == nil {
		text, err = readUpToLimit(in)
	}
	isText := err == nil && utf8.Valid(text) && !bytes.Contains(text, []byte{0})
	switch {
	case isText:
		return cmp.Or(mimeType, "text/plain"), text, nil
	case mimeType == "":
		return "application/octet-stream", data, nil
	}
	return "", nil, cmp.Or(err, errors.New("it is no text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8"))
}

func readUpToLimit(in io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxAttachment+1))
	if len(data) > maxAttachment {
		return nil, errAttachmentSize
	}
	return data, err
}

// warnOfLost names each turn of a dump that lacks the bytes of an attachment.
func (a *app) warnOfLost(c canonical.Conversation) {
	for _, t := range c.Turns {
		if media.CountLost(t.Blocks) > 0 {
			a.warn(fmt.Errorf("%s: turn %d: an attachment is lost to damage, and only its hash is given", c.ID, t.Seq))
		}
	}
}
