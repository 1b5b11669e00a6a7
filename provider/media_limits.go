package provider

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/parallel"
	"github.com/histstore/histstore/internal/wire"
)

// An attachment is media that the model would take, but perhaps not so large, or not so many.
type attachment struct {
	part  *wire.Part
	media *canonical.Media // as adaptMedia left it
	inspection

	leftOut string // the reason, if it is
	unfit   bool   // it is an image that must be scaled or converted
	fitted  media.Fitted
}

// fitMedia holds the attachments to the limits of a request. It scales only images that may be sent.
func (e *encoder) fitMedia(room int) {
	if e.media.taken == nil && !e.media.opaque {
		return
	}
	var c collection
	e.collect(&c, e.Ordered)
	limits := &e.Traits.Media
	e.media.room = min(room, cmp.Or(limits.MaxBody, room))

	images := c.such(func(a *attachment) bool { return media.Class(a.media) == "image" })
	imageLimits := media.Limits{MaxSide: limits.MaxSide, MaxPatches: limits.MaxPatches, MaxBytes: limits.MaxImageBytes}
	if exceeds(len(images), limits.ManyImages) {
		imageLimits.MaxSide = min(limits.MaxSideOfMany, cmp.Or(limits.MaxSide, limits.MaxSideOfMany))
	}
	for _, a := range images {
		refusedType := !limits.TakesImage(a.media.Type) || limits.NoAnimation && a.info.Animated
		a.unfit = media.HasData(a.media) && (refusedType || !imageLimits.Admit(&a.info, media.DataLen(a.media)))
	}

	one := func(*attachment) int { return 1 }
	quota{limit: limits.MaxImages, of: "images", weight: one}.apply(images)
	pages := func(a *attachment) int { return a.info.Pages }
	quota{limit: limits.MaxPages, of: "pages", weight: pages}.apply(c.such(func(a *attachment) bool { return a.info.Pages > 0 }))
	e.fitBody(c.such(func(a *attachment) bool { return media.HasData(a.media) }), imageLimits)

	for _, a := range c.attachments {
		e.send(a)
	}
	for _, b := range c.bundles {
		e.repack(b)
	}
	e.Report = slices.DeleteFunc(e.Report, func(note wire.Change) bool { return note == wire.Change{} })
}

// A collection is the media of a request, in wire order.
type collection struct {
	attachments []*attachment
	bundles     []bundle
}

func (e *encoder) collect(c *collection, parts []wire.Part) {
	for i := range parts {
		switch p := &parts[i]; {
		case p.Is(canonical.KindResult):
			e.collect(c, e.Inside(p))
		case p.Is(canonical.KindMedia):
			c.attachments = append(c.attachments, &attachment{part: p, media: p.Block.Media, inspection: e.media.taken[p.Block.Media]})
		case p.Is(canonical.KindOpaque):
			if b := e.unpack(p); len(b.inner) > 0 {
				c.bundles = append(c.bundles, b)
				e.collect(c, b.inner)
			}
		}
	}
}

func (c *collection) such(is func(*attachment) bool) []*attachment {
	return slices.DeleteFunc(slices.Clone(c.attachments), func(a *attachment) bool { return !is(a) })
}

// fitBody scales the images that need it, and keeps the attachments that there is room for.
func (e *encoder) fitBody(inline []*attachment, limits media.Limits) {
	estimate := func(a *attachment) int {
		if media.Class(a.media) == "image" && limits.MaxBytes > 0 {
			return min(media.DataLen(a.media), limits.MaxBytes)
		}
		return media.DataLen(a.media)
	}
	e.fitAll(e.likelySent(inline, estimate), limits)

	size := func(a *attachment) int {
		e.fit(a, limits)
		n := cmp.Or(len(a.fitted.Data), media.DataLen(a.media))
		if a.leftOut == "" && n > e.media.room {
			a.leftOut = tooLarge // alone, so there is no cause to leave out older ones
		}
		return n
	}
	q := quota{limit: e.Traits.Media.MaxBody, of: "bytes", weight: estimate, cost: size}
	if q.limit > 0 {
		q.taken = q.limit - e.media.room
	}
	q.apply(inline)
}

// likelySent returns the images to fit among the newest attachments, as far as there seems to be room for them.
func (e *encoder) likelySent(inline []*attachment, estimate func(*attachment) int) []*attachment {
	var unfit []*attachment
	room := e.media.room
	for _, a := range slices.Backward(inline) {
		if a.leftOut != "" {
			continue
		}
		room -= estimate(a)
		if a.unfit && room >= 0 {
			unfit = append(unfit, a)
		}
	}
	return unfit
}

func (e *encoder) fitAll(images []*attachment, limits media.Limits) {
	workers := parallel.Workers(len(images), 1)
	parallel.Do(workers, func(w int) {
		for i := w; i < len(images); i += workers {
			e.fit(images[i], limits)
		}
	})
}

func (e *encoder) fit(a *attachment, limits media.Limits) {
	if !a.unfit {
		return
	}
	a.unfit = false
	var err error
	a.fitted, err = media.Fit(e.Attachments.Data(a.media), a.info, limits)
	if err != nil {
		a.leftOut = err.Error()
	}
}

// A quota is a limit on the sum of something over the attachments of a request.
//
// Leaving out just enough would change the start of every later request, and no prompt cache would hit.
// So the attachments are divided into runs of up to half the limit, counted from the oldest, and
// a run goes as a whole. A new attachment moves no border between runs.
type quota struct {
	limit int // zero is none
	taken int // by other things than attachments
	of    string

	weight func(*attachment) int // for dividing; it is quick, and never changes
	cost   func(*attachment) int // what one really takes; nil means its weight
}

func (q quota) apply(list []*attachment) {
	if q.limit == 0 {
		return
	}
	cut := q.oldestKept(list)
	if cut == 0 {
		return
	}
	for _, a := range list[:q.nextBorder(list, cut)] {
		a.leftOut = cmp.Or(a.leftOut, fmt.Sprintf("a request holds at most %d %s, and the oldest go first", q.limit, q.of))
	}
}

// oldestKept returns the index from which all attachments fit.
func (q quota) oldestKept(list []*attachment) int {
	cost := q.cost
	if cost == nil {
		cost = q.weight
	}
	total := q.taken
	for i, a := range slices.Backward(list) {
		if a.leftOut != "" {
			continue
		}
		n := cost(a) // which may find a reason to leave it out
		if a.leftOut == "" {
			total += n
		}
		if total > q.limit {
			return i + 1
		}
	}
	return 0
}

// nextBorder returns the start of the first run from an index on, or that index if it is within the last run.
func (q quota) nextBorder(list []*attachment, from int) int {
	run := 0
	for i, a := range list {
		weight := q.weight(a)
		if run+weight > q.limit/2 {
			if i >= from {
				return i
			}
			run = 0
		}
		run += weight
	}
	return from
}

// send changes an attachment's part as was decided, and reports it.
func (e *encoder) send(a *attachment) {
	p := a.part
	if a.leftOut != "" {
		clear(e.Report[a.firstNote:a.endNote]) // what was corrected in it is not sent after all
		e.leaveOut(p, a.media, a.leftOut)
		return
	}
	if f := a.fitted; f.Data != "" {
		e.Notef(wire.ChangeMedia, p.Turn, "an image (%s, %dx%d, %d bytes in base64) is sent as one that the model takes (%s, %dx%d, %d)",
			a.media.Type, a.info.Width, a.info.Height, media.DataLen(a.media), f.Type, f.Width, f.Height, len(f.Data))
		e.Size += len(f.Data) - media.DataLen(a.media)
		e.setMedia(p, &canonical.Media{Type: f.Type, Data: f.Data, Name: a.media.Name})
		e.markChanged(p.Turn)
		p.Refitted = true
	}
	e.media.sent += media.DataLen(p.Block.Media)
}

// lessRoom returns the room for attachments with which a body that is too large would fit. It reports
// whether to write the body again with that, which is the only way to know what all else takes.
func (e *encoder) lessRoom(size int) (int, bool) {
	limit := e.Traits.Media.MaxBody
	if !exceeds(size, limit) {
		return 0, false
	}
	if e.media.sent == 0 {
		e.Notef(wire.ChangeNote, nil, "the body has %d bytes, and the model takes %d: send fewer turns", size, limit)
		return 0, false
	}
	return max(e.media.sent-(size-limit), 0), true
}
