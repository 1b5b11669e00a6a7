package wire

import (
	"cmp"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
)

// NewText returns a text that no turn holds. t is the turn that it is made for, or nil.
func (x *Export) NewText(role canonical.Role, t *stored.Turn, text jsonx.Escaped) Part {
	p := Part{Turn: t, Role: role, Call: NoCall}
	x.ReplaceWithText(&p, text)
	return p
}

// ReplaceWithText makes p a text in the usual form.
func (x *Export) ReplaceWithText(p *Part, text jsonx.Escaped) {
	p.Disown()
	p.Block = &stored.Block{Kind: canonical.KindText, Text: jsonx.ToValidText(text)}
	p.Form = x.Forms.TextFor(p.Role)
	p.Signing = Unsigned
	x.Size += len(text)
}

// ReplaceMedia puts a text in the place of media m that cannot be sent: the
// document itself if it is text, and else its name.
func (x *Export) ReplaceMedia(p *Part, m *canonical.Media) {
	name := nameOf(m)
	text := p.Block.Text + jsonx.Escape(media.TextOf(m, x.Attachments))
	if text == "" {
		x.Notef(ChangeMedia, p.Turn, "media that %s cannot take (%s) is only named", x.Name, name)
		x.ReplaceWithText(p, jsonx.Escape(phrase.Unsendable(name)))
		return
	}
	x.Notef(ChangeMedia, p.Turn, "a document (%s) is sent as text", name)
	x.ReplaceWithText(p, jsonx.Escape(phrase.Document(name))+text)
}

// LeaveOutMedia puts a text in the place of media m that the model would refuse, and gives the reason.
func (x *Export) LeaveOutMedia(p *Part, m *canonical.Media, reason string) {
	name := cmp.Or(nameOf(m), "of no known type")
	x.Notef(ChangeMedia, p.Turn, "an attachment (%s) is only named: %s", name, reason)
	x.ReplaceWithText(p, jsonx.Escape(phrase.Refused(name, reason)))
}

func nameOf(m *canonical.Media) string {
	return strings.Join(strings.Fields(m.Name+" "+m.Type+" "+m.URL), " ")
}
