package migrations

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// maxAttachment is the size of the largest file that is attached. In base64 it still fits a turn.
const maxAttachment = stored.MaxTurnSize / 2

// attached returns a media block for a file that came with the conversations, in their zip or their folder.
// It is the file whose name begins with id. If there is none, or it cannot be read, the block is a text that names it.
// name and mimeType may be empty.
func (in *input) attached(line int, id, name, mimeType string) canonical.Block {
	data, err := in.beside.read(id)
	if err == nil {
		b := canonical.Attachment(mimeType, data)
		b.Media.Name = name
		return b
	}
	in.skip("attachment that is not in the export")
	if name == "" {
		name = id
	}
	if !errors.Is(err, fs.ErrNotExist) {
		in.warn(line, fmt.Errorf("the attachment %.80q is left out: %w", name, err))
	}
	return canonical.Text("[Attachment not in the export: " + name + "]")
}

// A folder is the files of a data export. Its nil value has none.
type folder struct{ files fs.FS }

func (f *folder) read(id string) ([]byte, error) {
	if f == nil || id == "" {
		return nil, fs.ErrNotExist
	}
	var found string
	_ = fs.WalkDir(f.files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasPrefix(path.Base(name), id) {
			found = name
		}
		return nil
	})
	if found == "" {
		return nil, fs.ErrNotExist
	}
	return fs.ReadFile(f.files, found)
}
