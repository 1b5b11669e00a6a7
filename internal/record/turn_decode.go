package record

import (
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// DecodeTurn reads a turn, less its Setup. The result does not refer to data.
func DecodeTurn(seq int, data []byte) (canonical.Turn, Link, error) {
	var t canonical.Turn
	var link Link
	d := decoder{}
	if err := d.turn(&t, &link, seq, data); err != nil {
		return canonical.Turn{}, Link{}, err
	}
	return t, link, nil
}

// DecodeLink reads only a turn's parent and link.
func DecodeLink(seq int, data []byte) (parent int, link Link, err error) {
	t := canonical.Turn{Seq: seq, Parent: seq - 1}
	d := decoder{}
	if _, err := d.head(&t, &link, data); err != nil {
		return 0, link, err
	}
	return t.Parent, link, nil
}

// DecodeForExport reads a turn into the arena, where it lives until the next Reset.
// Its text stays escaped, and its key, time and metadata are left out.
func (a *Arena) DecodeForExport(t *canonical.Turn, link *Link, seq int, data []byte) error {
	d := decoder{arena: a}
	if err := d.turn(t, link, seq, data); err != nil {
		return err
	}
	a.Unsound = a.Unsound || data[0]&unsound != 0
	a.Unchecked = a.Unchecked || d.calls && data[0]&objects == 0
	return nil
}

type decoder struct {
	cursor
	arena *Arena // nil to decode for people: whole, unescaped, and on the heap
	ids   cursor // those of the blocks
	calls bool   // it has met one
}

func (d *decoder) turn(t *canonical.Turn, link *Link, seq int, data []byte) error {
	*t = canonical.Turn{Seq: seq, Parent: seq - 1}
	packed, err := d.head(t, link, data)
	if err != nil {
		return err
	}
	body, err := unpack(data[0]&^(unsound|objects), packed, d.arena.bytes)
	if err != nil {
		return err
	}
	d.s = jsonx.View(body)
	d.tuple(2)
	t.Wire = d.str()
	t.Blocks = d.blocks(true)
	if d.bad || d.s != "" || d.ids.bad || d.ids.s != "" {
		return errMalformed
	}
	return nil
}

// kept reads a string of the head, whose bytes are the store's.
func (d *decoder) kept() string { return d.arena.copy(d.str()) }

// head returns the body that follows it.
func (d *decoder) head(t *canonical.Turn, link *Link, data []byte) ([]byte, error) {
	d.s = jsonx.View(data)
	d.take(1)
	t.Role = roles[0]
	var seconds, nanos int
	for n := d.mapLen(); n > 0 && !d.bad; n-- {
		switch field := d.int(); field {
		case fieldKey, fieldKeyUUID:
			d.key(t, field == fieldKeyUUID)
		case fieldParent:
			t.Parent = d.int()
		case fieldRole:
			t.Role = pick(&d.cursor, roles)
		case fieldSeconds:
			seconds = d.int()
		case fieldNanos:
			nanos = d.int()
		case fieldFormat:
			t.Origin.Format = d.kept()
		case fieldProvider:
			t.Origin.Provider = d.kept()
		case fieldModel:
			t.Origin.Model = d.kept()
		case fieldUsage:
			t.Usage = d.usage()
		case fieldStop:
			t.Stop = d.kept()
		case fieldMetadata:
			t.Metadata = d.metadata()
		case fieldMarks:
			marks := d.int()
			t.Summary, t.Partial, t.Imported = marks&markSummary != 0, marks&markPartial != 0, marks&markImported != 0
		case fieldKeepFrom:
			t.KeepFrom = d.int()
		case fieldRedacted:
			t.Redacted = d.kept()
		case fieldRequest:
			t.Request = d.request()
		case fieldLink:
			*link = d.link()
		case fieldIDs:
			count := d.arrayLen()
			ids := d.s
			for range count {
				d.str()
			}
			d.ids.s = d.arena.copy(ids[:len(ids)-len(d.s)])
		default:
			d.bad = true
		}
	}
	if d.bad || t.Parent < 0 || t.Parent >= t.Seq || max(link.Lead, link.Summary, link.Ask) > t.Seq {
		return nil, errMalformed
	}
	if d.arena == nil {
		t.Time = time.Unix(int64(seconds), int64(nanos)).UTC()
	}
	return data[len(data)-len(d.s):], nil
}

func (d *decoder) key(t *canonical.Turn, packed bool) {
	switch key := d.str(); {
	case d.arena != nil:
	case !packed:
		t.Key = d.arena.copy(key)
	case len(key) == 16:
		t.Key = uuid.UUID([]byte(key)).String()
	default:
		d.bad = true
	}
}

func (d *decoder) metadata() map[string]string {
	var m map[string]string
	if d.arena == nil {
		m = map[string]string{}
	}
	for n := d.mapLen(); n > 0 && !d.bad; n-- {
		if key, value := d.kept(), d.kept(); m != nil {
			m[key] = value
		}
	}
	return m
}

func (d *decoder) request() *canonical.Request {
	r := d.arena.request()
	for n := d.mapLen(); n > 0 && !d.bad; n-- {
		switch d.int() {
		case requestFormat:
			r.Format = d.kept()
		case requestModel:
			r.Model = d.kept()
		case requestIDs:
			r.IDs = d.kept()
		case requestStream:
			r.Stream = d.int() != 0
		case requestToolChoice:
			r.ToolChoice = d.kept()
		case requestSet:
			r.Set = json.RawMessage(jsonx.Bytes(d.kept()))
		case requestMaxOutput:
			r.MaxOutput = d.int()
		case requestBudget:
			r.Budget = d.int()
		case requestFrom:
			r.From = d.int()
		case requestPinned:
			r.Pinned = d.int()
		case requestSeal:
			r.Seal = uint32(d.int())
		default:
			d.bad = true
		}
	}
	return r
}

func (d *decoder) blocks(top bool) []canonical.Block {
	count := d.arrayLen()
	blocks := d.arena.blocks(min(count, 1024))[:0] // a damaged count must not cost memory
	for ; count > 0 && !d.bad; count-- {
		if len(blocks) == cap(blocks) {
			blocks = append(blocks, canonical.Block{})
		} else {
			blocks = blocks[:len(blocks)+1]
		}
		b := &blocks[len(blocks)-1]
		if d.block(b, top); top && hasID(b) {
			b.ID, d.calls = d.ids.str(), d.calls || b.Kind == canonical.KindCall
		}
	}
	return blocks
}

func (d *decoder) block(b *canonical.Block, top bool) {
	b.Kind = kinds[0]
	for n := d.mapLen(); n > 0 && !d.bad; n-- {
		switch d.int() {
		case blockKind:
			b.Kind = pick(&d.cursor, kinds)
		case blockText:
			if b.Text = d.str(); d.arena == nil {
				b.Text = jsonx.Unescape(b.Text)
			}
		case blockRawID:
			b.RawID = d.str()
		case blockName:
			b.Name = d.str()
		case blockArguments:
			b.Arguments = d.str()
		case blockContent:
			d.bad = d.bad || !top
			b.Content = d.blocks(false)
		case blockIsError:
			b.IsError = d.int() != 0
		case blockSignature:
			b.Signature = d.str()
		case blockMedia:
			d.tuple(4)
			b.Media = &canonical.Media{Type: d.str(), Data: d.str(), URL: d.str(), Name: d.str()}
		case blockForm:
			b.Wire.Form = d.str()
		case blockItem:
			b.Wire.Item = d.str()
		case blockItemID:
			b.Wire.ItemID = d.str()
		default:
			d.bad = true
		}
	}
}
