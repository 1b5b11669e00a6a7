package migrations

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/stored"
)

// Limits on what an entry of a zip inflates to. The reader of an entry fails if it gives more than its header says.
const (
	maxEntry = 16 << 30
	// An entry over smallEntry may be maxInflation times its packed size. Only a run of one byte packs tighter.
	smallEntry   = 64 << 20
	maxInflation = 1000
)

var (
	errInflation    = fmt.Errorf("%w: it inflates past the limit of %d GiB, or of %d times its packed size", stored.ErrTooLarge, maxEntry>>30, maxInflation)
	errZipInStream  = errors.New("this is a zip, which cannot be read from a pipe or from another archive: save or unpack it to a file, and name that")
	errSpreadsheet  = errors.New("this is a spreadsheet: save its sheet as CSV, and give that")
	errNothingInZip = errors.New("none of the files in this zip is a history that can be read")
)

// isZip reports whether a file that begins so is a zip, with entries or with none.
func isZip(start string) bool {
	return strings.HasPrefix(start, "PK\x03\x04") || strings.HasPrefix(start, "PK\x05\x06")
}

// asZip reports whether r is a zip that can be read in any order. If not, r is left as it was.
func asZip(r io.Reader) (archive io.ReaderAt, size int64, ok bool) {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil, 0, false
	}
	start := make([]byte, 4)
	if _, err := file.ReadAt(start, 0); err != nil || !isZip(string(start)) {
		return nil, 0, false
	}
	size, err := file.Seek(0, io.SeekEnd)
	return file, size, err == nil
}

// readZip reads the entries as it would the files of a directory, and writes nothing to disk.
func (in *input) readZip(r io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(meterAt{in.reading, r}, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no entry's name is ever used as a path
		return fmt.Errorf("the zip is damaged or cut short: %w", err)
	}
	var files []file
	for _, entry := range archive.File {
		if entry.Name == "xl/workbook.xml" || entry.Name == "content.xml" { // Excel's, and OpenDocument's
			return errSpreadsheet
		}
		parts := strings.Split(strings.ReplaceAll(entry.Name, `\`, "/"), "/")
		isForeign := slices.ContainsFunc(parts, func(dir string) bool { return slices.Contains(foreignDirs, dir) })
		if isForeign || !entry.Mode().IsRegular() {
			continue
		}
		path := strings.Join(append([]string{in.name}, parts...), string(filepath.Separator))
		files = append(files, entryFile(path, entry))
	}
	slices.SortStableFunc(files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	in.results = in.files(inFolders(files))
	if in.results == 0 {
		return errNothingInZip
	}
	return nil
}

func entryFile(path string, entry *zip.File) file {
	const encrypted = 1 // a bit of the flags
	limit := min(max(min(entry.CompressedSize64, maxEntry)*maxInflation, smallEntry), maxEntry)
	f := file{path: path, size: int64(min(entry.UncompressedSize64, limit)), walked: true, entry: entry.Open, limit: int64(limit)}
	switch {
	case entry.Flags&encrypted != 0:
		f.err = errors.New("it is encrypted: unpack the zip with its password first")
	case entry.UncompressedSize64 > limit:
		f.err = errInflation
	}
	return f
}

// An inflationGuard holds an entry to its limit where the header cannot, as the entry is compressed itself.
type inflationGuard struct {
	r    io.Reader
	left int64
}

func (g *inflationGuard) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	g.left -= int64(n)
	if g.left < 0 {
		return 0, errInflation
	}
	return n, err
}
