package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/stored"
)

const (
	// maxAttachment is the size of the largest file that is attached. In base64 it still fits a turn.
	maxAttachment = stored.MaxTurnSize / 2
	// maxAttached bounds those of one conversation, which are all in memory at once.
	maxAttached = 1 << 30
)

// attached returns a media block for the file of a data export that has that id. If there is
// none, or it cannot be read, the block is a text that names it. name and mimeType may be empty.
func (in *input) attached(line int, id, name, mimeType string) canonical.Block {
	data, err := in.readAttachment(id)
	if err == nil {
		in.uncounted += len(data)
		b := canonical.Attachment(cmp.Or(media.TypeOfFile(name, data), mimeType), data)
		b.Media.Name = name
		return b
	}
	name = cmp.Or(name, id)
	if errors.Is(err, fs.ErrNotExist) {
		in.skip("attachment that is not in the export")
	} else {
		in.skip("attachment that cannot be read")
		in.warn(line, fmt.Errorf("the attachment %.80q is left out: %w", name, err))
	}
	return canonical.Text(missingAttachment + name + "]")
}

// missingAttachment begins the text that stands for one.
const missingAttachment = "[Attachment not in the export: "

// keepStoredAttachments puts back those that an earlier export had, and this one has lost.
// Otherwise the turn would differ, and a branch without its attachment would become the live one.
func (in *input) keepStoredAttachments(c *canonical.Conversation) error {
	if in.history == nil || c.ID == "" {
		return nil
	}
	for i := range c.Turns {
		t := &c.Turns[i]
		missing := countMissing(t.Blocks)
		if missing == 0 || t.Key == "" {
			continue
		}
		stored, err := in.history.Conversation(c.ID).TurnByKey(in.ctx, t.Key)
		if errors.Is(err, history.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		if stored.Role == t.Role && countMissing(stored.Blocks) < missing {
			t.Blocks = stored.Blocks
			t.Redacted = stored.Redacted
		}
	}
	return nil
}

func countMissing(blocks []canonical.Block) (n int) {
	for _, b := range blocks {
		if b.Kind == canonical.KindText && strings.HasPrefix(b.Text, missingAttachment) {
			n++
		}
		n += countMissing(b.Content)
	}
	return n
}

func (in *input) readAttachment(id string) ([]byte, error) {
	if in.folder == nil {
		return nil, fs.ErrNotExist
	}
	f, ok := in.folder.attachments[id]
	if !ok {
		return nil, fs.ErrNotExist
	}
	in.folder.attached[id] = true
	if in.uncounted > maxAttached {
		return nil, fmt.Errorf("%w: those of its conversation are over the limit of %d GiB", stored.ErrTooLarge, maxAttached>>30)
	}
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(r, maxAttachment+1))
	if len(data) > maxAttachment {
		return nil, fmt.Errorf("%w: it is over the limit of %d MiB", stored.ErrTooLarge, maxAttachment>>20)
	}
	return data, err
}
