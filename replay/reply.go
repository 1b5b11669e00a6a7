package replay

import (
	"bytes"
	"net/http"
	"net/url"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

// A reply is what a player sends.
type reply struct {
	status      int
	contentType string // empty for JSON
	body        []byte
	cut         bool // the connection breaks after the body

	from *recording // nil if the request could not be read
	seq  int        // of the answer
}

// A delivery is how a request wants its answer.
type delivery struct {
	format   *wire.Format
	url      *url.URL
	model    string
	settings *jsonx.Value // nil for a bare list
}

func deliveryOf(f *wire.Format, u *url.URL, setup *canonical.Setup) delivery {
	settings, _ := jsonx.Parse(setup.Settings)
	return delivery{f, u, setup.Models[f.Name], settings}
}

// wrap returns a response as it was asked for, and whether to send it as events.
func (d delivery) wrap(response *jsonx.Value) (_ *jsonx.Value, asEvents bool) {
	if deliver := d.format.Answers.Deliver; deliver != nil {
		return deliver(d.url, d.settings, response)
	}
	return response, d.settings.Get("stream").True()
}

// streamed reports whether a stream is asked for: events, or a list of chunks.
func (d delivery) streamed() bool {
	wrapped, asEvents := d.wrap(jsonx.Must("{}"))
	return asEvents || wrapped.Kind() == jsonx.Array
}

// asksModelOf reports whether the request may be for the model that gave an answer.
func (d delivery) asksModelOf(answer *canonical.Turn) bool {
	return d.model == "" || d.model == answer.Origin.Model || answer.Request != nil && d.model == answer.Request.Model
}

func (d delivery) reply(answer canonical.Turn) (reply, error) {
	f := d.format
	if made := formats.Find(answer.Origin.Format); formats.MayStandFor(f, made) && d.asksModelOf(&answer) {
		f = made
	}
	cut := wasCut(&answer) && d.streamed()
	response, err := responseFor(f, answer, d.model, cut)
	if err != nil {
		return reply{}, err
	}
	out := reply{status: http.StatusOK, seq: answer.Seq, cut: cut}
	wrapped, asEvents := d.wrap(response)
	if !asEvents && !cut {
		out.body = wrapped.Append(nil)
		return out, nil
	}
	write := stream.Write
	if cut {
		write = stream.WriteCut
	}
	var events bytes.Buffer
	if err := write(&events, f.Answers.Protocol, response); err != nil {
		return reply{}, err
	}
	if asEvents {
		out.body = events.Bytes()
		out.contentType = f.Answers.Protocol.ContentType
	} else {
		out.body = stream.AsOpenList(events.Bytes())
	}
	return out, nil
}
