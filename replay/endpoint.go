package replay

import (
	"cmp"
	"net/url"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/wire"
)

// An endpoint is what a URL says of a request.
type endpoint struct {
	format *wire.Format // nil if no conversation is sent there
	model  string       // only for a format that has it in the URL
}

func endpointAt(u *url.URL) endpoint {
	format, model := formats.AtURL(u)
	return endpoint{format, model}
}

// decode reads a request that was sent to the endpoint. Its turns share one
// Setup, which is never nil and names the model wherever the request had it.
func (e endpoint) decode(body []byte) ([]canonical.Turn, error) {
	turns, err := formats.ReadSent(e.format, body)
	if err != nil {
		return nil, err
	}
	setup := cmp.Or(turns[0].Setup, &canonical.Setup{})
	if e.model != "" {
		setup.Models = map[string]string{e.format.Name: e.model}
	}
	for i := range turns {
		turns[i].Setup = setup
	}
	return turns, nil
}
