package aisdk

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/provider"
)

// file holds the fields of a part, or of a chunk, that is a file.
type file struct {
	MediaType string `json:"mediaType,omitzero"`
	Filename  string `json:"filename,omitzero"`
	URL       string `json:"url,omitzero"`
}

// filePart returns nil for an attachment that a browser could not open.
func (c *converter) filePart(t *canonical.Turn, b canonical.Block) *part {
	f, err := c.fileOf(b)
	if err != nil {
		c.report(provider.ChangeMedia, t, "an attachment is left out: %v", err)
		return nil
	}
	return &part{Type: fileType, file: f}
}

func (c *converter) fileOf(b canonical.Block) (file, error) {
	m := *cmp.Or(b.Media, &canonical.Media{})
	if b.Text != "" { // a document that was given as text
		m.Type = cmp.Or(m.Type, "text/plain")
		m.Data = base64.StdEncoding.EncodeToString([]byte(b.Text))
	}
	if mimeType, data, ok := media.SplitDataURL(m.URL); ok {
		m.Type = cmp.Or(mimeType, m.Type)
		m.Data = data
	}
	if m.Type == "" || media.OnlyClassKnown(&m) { // a browser needs the true type
		m.Type = cmp.Or(media.Portable(m, nil).Type, m.Type)
	}
	f := file{MediaType: cmp.Or(m.Type, "application/octet-stream"), Filename: m.Name}
	switch {
	case m.Lost:
		return f, errors.New("it is lost to damage")
	case m.Data != "":
		f.URL = "data:" + f.MediaType + ";base64," + media.StandardBase64(m.Data)
	case m.Hash != "" && c.AttachmentURL == nil:
		return f, errors.New("its bytes were skipped, and there is no AttachmentURL")
	case m.Hash != "":
		f.URL = c.AttachmentURL(m.Hash)
	case media.IsOnWeb(m.URL):
		f.URL = m.URL
	default:
		return f, errors.New("it has no address that a browser can open")
	}
	return f, nil
}

// block returns a posted file as an attachment. Nothing is fetched.
func (f file) block(ctx context.Context, chat *history.Conversation) (canonical.Block, error) {
	m := &canonical.Media{Type: f.MediaType, Name: f.Filename}
	b := canonical.Block{Kind: canonical.KindMedia, Media: m}
	if mimeType, data, ok := media.SplitDataURL(f.URL); ok {
		m.Type = cmp.Or(m.Type, mimeType)
		m.Data = data
		if _, err := media.DecodeBase64(data); err != nil {
			return b, fmt.Errorf("%w: the file's data is not base64", history.ErrInvalid)
		}
		return b, nil
	}
	data, err := attachmentAt(ctx, chat, f.URL)
	switch {
	case err == nil:
		m.Data = base64.StdEncoding.EncodeToString(data)
	case !errors.Is(err, history.ErrNotFound):
		return b, err
	case media.IsOnWeb(f.URL):
		m.URL = f.URL
	default:
		return b, fmt.Errorf("%w: the file's URL %.80q is neither base64 data nor on the web", history.ErrInvalid, f.URL)
	}
	return b, nil
}

var hashPattern = regexp.MustCompile(`\b[0-9a-f]{64}\b`)

// attachmentAt returns the stored attachment whose hash is in a URL. An edited message
// comes back with the URLs that [Options.AttachmentURL] gave its files.
func attachmentAt(ctx context.Context, chat *history.Conversation, url string) ([]byte, error) {
	const mostTried = 4 // a URL may hold other digests, such as a signature
	for _, hash := range hashPattern.FindAllString(url, mostTried) {
		data, err := chat.Attachment(ctx, hash)
		if !errors.Is(err, history.ErrNotFound) {
			return data, err
		}
	}
	return nil, history.ErrNotFound
}
