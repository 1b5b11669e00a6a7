package history

import (
	"bytes"
	"hash/crc32"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/provider"
)

// An answer is stored with a digest of the body that it answers, by which a repeated request is
// known to be the same. That guards against accidents, not forgery, so a CRC does.

// erasedDigest stands for the digest of a body that held text which has been redacted since.
const erasedDigest = 1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func digestOfBody(body []byte) uint32 { return digestOfSum(crc32.Checksum(body, castagnoli)) }

func digestOfSum(crc uint32) uint32 { return max(crc, erasedDigest+1) }

// An exportedBody puts the digest off until the answer is read, as a long export is little more
// than a copy. By then the app may have used the body's memory for something else, which the sample shows.
type exportedBody struct {
	bytes  []byte
	sample uint32
	known  uint32 // the digest, in place of those two
}

func rememberBody(body []byte) exportedBody { return exportedBody{bytes: body, sample: sampleOf(body)} }

// sampleOf is a checksum of pieces from all over a body, its start and its end among them.
func sampleOf(body []byte) uint32 {
	const pieces, pieceSize = 16, 256
	if len(body) <= pieces*pieceSize {
		return crc32.Checksum(body, castagnoli)
	}
	var sum uint32
	for i := range pieces {
		start := (len(body) - pieceSize) / (pieces - 1) * i
		if i == pieces-1 {
			start = len(body) - pieceSize
		}
		sum = crc32.Update(sum, castagnoli, body[start:start+pieceSize])
	}
	return sum
}

// digest is zero if the body has been overwritten.
func (b exportedBody) digest() uint32 {
	if b.known != 0 {
		return b.known
	}
	if sampleOf(b.bytes) != b.sample {
		return 0
	}
	return digestOfBody(b.bytes)
}

// withoutBody returns a copy of req, which may be nil, with the digest in the place of the body.
// An answer can take minutes, and a server has many under way.
func (req *Request) withoutBody() *Request {
	if req == nil {
		return nil
	}
	light := new(*req)
	light.how.Digest = req.exported.digest()
	light.Body = nil
	light.exported = exportedBody{}
	return light
}

// checkRepeated adds to the report of a repeated request if it is not the one that was sent.
func (x *export) checkRepeated(req *Request) {
	if x.repeated == nil || x.repeated.Digest == 0 || !x.asksTheSame() {
		return
	}
	change := provider.Change{Kind: provider.ChangeRepeat, Seq: x.Repeat}
	switch x.repeated.Digest {
	case digestOfBody(req.Body):
		return
	case erasedDigest:
		change.Detail = "the request may differ from the one that was sent, as text has been redacted since"
	default:
		change.Detail = "the request differs from the one that was sent, as it does when the rules for its model have changed"
	}
	req.Report = append(req.Report, change)
}

// asksTheSame reports whether no option changes the repeated request.
func (x *export) asksTheSame() bool {
	now, then := &x.req.how, x.repeated
	newSetup := x.System != "" || x.Tools != nil || x.MaxTokens != 0 || x.Setup != nil
	newSettings := !portable.IsZero(&x.Settings) || x.ForgetSettings
	newAvoidances := x.Refused != nil || x.ForgetRefusals
	if newSetup || newSettings || newAvoidances || !x.repeatsWindow() {
		return false
	}
	sameTarget := now.Format == then.Format && now.Model == then.Model
	sameChoices := now.IDs == then.IDs && now.ToolChoice == then.ToolChoice && now.Stream == then.Stream && now.Cache == then.Cache
	sameOutput := now.MaxOutput == then.MaxOutput && now.KeepScreenshots == then.KeepScreenshots
	return sameTarget && sameChoices && sameOutput && bytes.Equal(now.Set, then.Set)
}

// eraseBodyDigest takes the digest from an answer whose request may have held redacted text, as
// guesses could be checked against it. It reports whether there was one.
func eraseBodyDigest(t *canonical.Turn) bool {
	if t.Request == nil || t.Request.Digest <= erasedDigest {
		return false
	}
	t.Request.Digest = erasedDigest
	return true
}
