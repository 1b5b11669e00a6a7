package history

import (
	"fmt"

	"github.com/histstore/histstore/internal/formats"
)

// Endpoint returns the URL to post the request to, and its header, which can be assigned to an http.Header.
//
// baseURL is the provider's, as its SDK takes it: https://api.anthropic.com, or https://openrouter.ai/api/v1.
// An empty key is not sent. For Bedrock it is an API key; nothing is signed.
func (req *Request) Endpoint(baseURL, key string) (url string, header map[string][]string, err error) {
	format := formats.Find(req.how.Format)
	if format == nil {
		return "", nil, fmt.Errorf("%w: the request was not exported", ErrInvalid)
	}
	url, err = format.Endpoint.URL(baseURL, req.Model, req.how.Stream)
	if err != nil {
		return "", nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return url, format.Endpoint.Header(key), nil
}
