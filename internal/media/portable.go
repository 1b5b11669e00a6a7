package media

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
)

// maxAddressInName keeps data that stands in the place of a URL from reaching the model as a name.
const maxAddressInName = 4096

// Identify returns an attachment as any provider could take it: with its true type, its data as
// bare base64, and no URL that only its own provider can open, such as one on a private host.
// The error says why no model would take it.
func Identify(m canonical.Media, privateHosts []string, store Store) (*canonical.Media, Info, error) {
	unwrapErr := unwrap(&m)
	urlPath, public := publicPath(m.URL, privateHosts)
	if !public {
		if m.Name == "" && len(m.URL) <= maxAddressInName {
			m.Name = m.URL
		}
		m.URL = ""
	}
	m.Type = BaseType(m.Type)
	if m.Type == "" || m.Type == "image/jpg" || OnlyClassKnown(&m) {
		m.Type = typeOfName(cmp.Or(urlPath, m.Name), m.Type)
	}
	if !HasData(&m) {
		return &m, Info{Type: m.Type}, unwrapErr
	}
	info, err := store.inspect(&m)
	m.Type = info.Type
	return &m, info, err
}

// Portable returns an attachment as [Identify] does, in standard base64, even if no model would take it.
func Portable(m canonical.Media, privateHosts []string) *canonical.Media {
	identified, _, _ := Identify(m, privateHosts, nil)
	identified.Data = StandardBase64(identified.Data)
	return identified
}

// BaseType returns a MIME type in lower case, without its parameters.
func BaseType(mimeType string) string {
	base, _, _ := strings.Cut(strings.ToLower(mimeType), ";")
	return base
}

// unwrap finds the data of clients that mix up base64, data URLs and other URLs.
func unwrap(m *canonical.Media) error {
	switch {
	case IsStored(m):
	case strings.HasPrefix(cmp.Or(m.Data, m.URL), "data:"):
		address := cmp.Or(m.Data, m.URL)
		mimeType, data, ok := SplitDataURL(address)
		m.Data = data
		m.URL = ""
		if ok {
			m.Type = cmp.Or(mimeType, m.Type)
			return nil
		}
		if strings.HasSuffix(address, ",") {
			return ErrEmpty
		}
		return ErrNotBase64
	case m.Data == "" && IsBareBase64(m.URL):
		m.Data = m.URL
		m.URL = ""
	}
	return nil
}

// IsOnWeb reports whether an address is one that any provider could fetch.
func IsOnWeb(address string) bool {
	scheme, _, _ := strings.Cut(address, "://")
	return strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http")
}

// publicPath returns the path of a URL that any provider can fetch.
func publicPath(address string, privateHosts []string) (string, bool) {
	if !IsOnWeb(address) {
		return "", false
	}
	u, err := url.Parse(address)
	if err != nil || slices.Contains(privateHosts, u.Host) {
		return "", false
	}
	if rareImages[extensionIn(u.Path)] != "" && webImage.MatchString(u.RawQuery) {
		return "", true // the host converts the image, so the path does not give its type
	}
	return u.Path, true
}

var webImage = regexp.MustCompile(`(?i)jpe?g|png|webp`)

func extensionIn(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }

// rareImages are the extensions of the images that few models take.
var rareImages = map[string]string{
	"svg": "image/svg+xml", "heic": "image/heic", "heif": "image/heif", "avif": "image/avif", "bmp": BMP, "tif": TIFF, "tiff": TIFF,
}

// typeOfName returns the MIME type of a file by its name, or else the one that it was declared with.
func typeOfName(name, declared string) string {
	if declared == "image/jpg" {
		declared = JPEG
	}
	extension := extensionIn(name)
	return TypeOfExtension(extension, cmp.Or(rareImages[extension], declared))
}

// TypeOfFile returns the MIME type of a file by its bytes, or else by its name, or "".
func TypeOfFile(name string, data []byte) string {
	info, _ := InspectBytes(typeOfName(name, ""), data) // a file that no model would take has a type too
	return info.Type
}
