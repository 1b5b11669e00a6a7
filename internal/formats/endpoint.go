package formats

import (
	"net/url"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/wire"
)

// AtURL returns the format of the requests that go to a URL, or nil if no conversation is
// sent there. model is set only for a format that has it in the URL.
func AtURL(u *url.URL) (format *wire.Format, model string) {
	path := strings.TrimSuffix(u.Path, "/")
	for _, f := range All {
		named, ok := matchPath(&f.Endpoint, path)
		if !ok {
			continue
		}
		// Of the formats that share a path the first is taken, unless the host is another's.
		if format == nil || inDomains(u.Hostname(), f.Endpoint.Domains) {
			format, model = f, named
		}
	}
	return format, model
}

// MayStandFor reports whether a URL that [AtURL] takes for f may be a stand-in for a vendor that
// shares its path, as only a vendor's own host tells them apart. vendor may be nil.
func MayStandFor(f, vendor *wire.Format) bool {
	return vendor != nil && len(f.Endpoint.Domains) == 0 && vendor.Endpoint.Path == f.Endpoint.Path
}

func matchPath(e *wire.Endpoint, path string) (model string, ok bool) {
	if e.Pattern == nil {
		return "", strings.HasSuffix(path, e.Path)
	}
	if m := e.Pattern.FindStringSubmatch(path); m != nil {
		return m[1], true
	}
	return "", false
}

func inDomains(host string, domains []string) bool {
	host = "." + strings.ToLower(host)
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

// Paths lists the paths that [AtURL] knows, for people.
func Paths() string {
	return enumerate(distinct(func(f *wire.Format) string { return "..." + f.Endpoint.Path }), "and")
}
