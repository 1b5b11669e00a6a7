package media

import (
	"cmp"
	"errors"
	"strings"

	"github.com/histstore/histstore/internal/media/pdf"
)

// Info is what the headers of an attachment say of it.
type Info struct {
	Type          string // its true MIME type
	Width, Height int    // of an image; zero if its type is not measured
	Animated      bool   // it is a GIF of several frames
	Pages         int    // of a PDF; zero if they cannot be counted

	decodedSize int64 // about how many bytes it takes to decode the image
	samplesSize int64 // how many bytes the samples of a PNG take, once inflated
	lossy       bool
	orientation int // as EXIF numbers it
}

// The reasons for which no model takes an attachment. They are shown to people and models.
var (
	ErrEmpty     = errors.New("it is empty")
	ErrNotBase64 = errors.New("its data is not base64")
	ErrOtherType = errors.New("its bytes are not of that type")
	ErrCut       = errors.New("it is cut off")
	ErrDamaged   = errors.New("it is damaged")
	ErrEnormous  = errors.New("it has too many pixels")
	ErrLocked    = errors.New("it is locked with a password")
)

// The reasons for which an image cannot be made to fit.
var (
	errVariety     = errors.New("it is of a variety that cannot be converted")
	errUndecodable = errors.New("it must be scaled or converted, and cannot be decoded")
	errTooLong     = errors.New("it cannot be made small enough")
)

// enormous is a number of pixels that no provider is known to take.
const enormous = 1 << 28

// Inspect identifies and measures an attachment from its base64, in any spelling, and the
// MIME type that it was declared with. Of a sound file it reads only the headers and the end.
// The type is returned even with an error.
func Inspect(declared, data string) (Info, error) { return inspect(declared, open(data)) }

// InspectBytes is [Inspect] for the bytes themselves. The result does not refer to them.
func InspectBytes(declared string, data []byte) (Info, error) {
	return inspect(declared, &file{decoded: data, size: int64(len(data))})
}

func inspect(declared string, f *file) (Info, error) {
	info := Info{Type: declared}
	if f.size == 0 {
		return info, ErrEmpty
	}
	sniffed := sniff(f)
	if sniffed == "" && declared == PDF && hasLatePDFHeader(f) {
		sniffed = PDF
	}
	if sniffed != "" && mayBeRenamed(declared, sniffed) {
		info.Type = sniffed
	}

	var err error
	switch {
	case sniffed == "" && (isMeasured(declared) || declared == "image/*"):
		err = ErrOtherType
	case info.Type == PDF:
		info.Pages, err = countPages(f)
	case isMeasured(info.Type):
		err = measureImage(f, &info)
	}
	f.tail(3) // base64 that was cut may end in half a byte
	if f.invalid {
		return info, ErrNotBase64
	}
	return info, err
}

func measureImage(f *file, info *Info) error {
	err := headerReaders[info.Type](f, info)
	switch {
	case float64(info.Width)*float64(info.Height) > enormous:
		return ErrEnormous
	case info.Width <= 0 || info.Height <= 0:
		return cmp.Or(err, ErrDamaged)
	}
	return err
}

func countPages(f *file) (int, error) {
	pages, err := pdf.CountPages(f, f.size)
	switch {
	case err == nil || errors.Is(err, pdf.ErrUnsupported):
		return pages, nil
	case errors.Is(err, pdf.ErrLocked):
		return 0, ErrLocked
	case errors.Is(err, pdf.ErrCut):
		return 0, ErrCut
	}
	return 0, ErrDamaged
}

// IsBareBase64 reports whether what stands in the place of a URL is a file of a known type.
func IsBareBase64(address string) bool {
	head := address[:min(len(address), 64)]
	return !strings.Contains(head, ":") && sniff(open(head)) != ""
}

// PatchSide is the side of the squares in which OpenAI measures an image, in pixels.
const PatchSide = 32

// Patches returns how many squares of [PatchSide] it takes to cover the image.
func (i *Info) Patches() int {
	across := func(pixels int) int { return (pixels + PatchSide - 1) / PatchSide }
	return across(i.Width) * across(i.Height)
}

func (i *Info) pixels() int64 { return int64(i.Width) * int64(i.Height) }
