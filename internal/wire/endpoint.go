package wire

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// Endpoint says by which URLs a format is known, and how a request is sent there.
type Endpoint struct {
	// Version goes before Path if the base URL is only a host.
	Version string
	// Path is how the URL's path ends. With a Pattern it is only shown to people.
	Path string
	// Pattern matches the paths of a format that has the model in its URL. Its first group is the model.
	Pattern *regexp.Regexp
	// ForModel returns such a path, escaped, and any query.
	ForModel func(model string, stream bool) (path, query string)
	// Domains tell a vendor from the others that share its path.
	Domains []string
	// FileHost serves uploaded files to this provider alone.
	FileHost string

	// KeyHeader holds the API key. Empty means that it is a bearer token.
	KeyHeader string
	// Headers are those that every request needs.
	Headers map[string]string
}

// URL returns where a request goes. base may end with any part of the path, such as /v1.
func (e *Endpoint) URL(base, model string, stream bool) (string, error) {
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("the base URL must begin with http:// or https://, and a host")
	}
	path, query := e.Path, ""
	if e.ForModel != nil {
		if model == "" {
			return "", errors.New("no model is known, and the URL must name one")
		}
		path, query = e.ForModel(model, stream)
	}
	prefix := strings.TrimRight(u.EscapedPath(), "/")
	if prefix == "" {
		prefix = e.Version
	}
	u.RawPath = withoutOverlap(prefix, path) + path
	u.Path, err = url.PathUnescape(u.RawPath)
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	return u.String(), err
}

// withoutOverlap returns prefix less the segments at its end that path begins with.
func withoutOverlap(prefix, path string) string {
	for i := range prefix {
		if prefix[i] == '/' && strings.HasPrefix(path+"/", prefix[i:]+"/") {
			return prefix[:i]
		}
	}
	return prefix
}

// Header returns the header of a request. An empty key is not sent.
func (e *Endpoint) Header(key string) map[string][]string {
	header := map[string][]string{"Content-Type": {"application/json"}}
	for name, value := range e.Headers {
		header[name] = []string{value}
	}
	switch {
	case key == "":
	case e.KeyHeader == "":
		header["Authorization"] = []string{"Bearer " + key}
	default:
		header[e.KeyHeader] = []string{key}
	}
	return header
}
