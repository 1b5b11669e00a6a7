package history

import (
	"context"
	"hash/crc32"
	"io"

	"github.com/histstore/histstore/provider"
)

// ExportTo is [Conversation.Export] for one very long request. It writes the body to w, and leaves Request.Body nil.
// A history of text is written while it is encoded, which spares the time and the memory of holding it whole.
// Once it has begun to write, only w can make it fail. For request after request, Export is quicker, as it has a cache.
func (c *Conversation) ExportTo(ctx context.Context, w io.Writer, format provider.Format, opts ExportOptions) (req *Request, err error) {
	sum := crc32.New(castagnoli)
	w = io.MultiWriter(w, sum)
	if opts.Refused != nil || opts.Repeat != 0 { // these compare the whole body with another
		req, err = c.Export(ctx, format, opts)
	} else {
		err = c.export(ctx, format, opts, nil, func(x *export) error {
			x.output = w
			req, err = x.request(format)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(req.Body); err != nil { // it is what has not been written yet
		return nil, err
	}
	req.Body = nil
	req.exported = exportedBody{known: digestOfSum(sum.Sum32())}
	return req, nil
}
