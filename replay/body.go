package replay

import (
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/histstore/histstore/history"
)

// decompress undoes a body's Content-Encoding.
func decompress(body io.Reader, encoding string) (io.Reader, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "deflate":
		return zlib.NewReader(body)
	}
	return nil, fmt.Errorf("the content encoding %.40q is neither gzip nor deflate", encoding)
}

// readBody returns a request's body, which may have up to limit bytes once decompressed.
func readBody(body io.Reader, header http.Header, limit int64) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	plain, err := decompress(body, header.Get("Content-Encoding"))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(plain, max(limit, limit+1))) // max, against overflow
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the body is %w: the limit is %d bytes", history.ErrTooLarge, limit)
	}
	return data, err
}
