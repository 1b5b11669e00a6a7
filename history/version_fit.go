package history

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/record"
)

// fitToVersion takes from a turn what version 1 has no room for, or fails if that would lose a fact.
func (w *writer) fitToVersion(t *canonical.Turn) error {
	if t.Setup != nil && len(t.Setup.Avoid) > 0 {
		if err := w.requireVersion2(storingRefusals); err != nil {
			return err
		}
	}
	hasSettings := t.Setup != nil && !portable.IsZero(&t.Setup.Portable)
	hasOverride := t.Request != nil && t.Request.Once != nil
	if hasSettings || hasOverride {
		if err := w.requireVersion2(storingSettings); err != nil {
			return err
		}
	}
	if len(t.Notes) > 0 {
		if err := w.requireVersion2(storingNotes); err != nil {
			return err
		}
	}
	if t.Request == nil && !record.HasBilling(t) {
		return nil
	}
	version, err := w.version()
	if err != nil || version >= record.Version2 {
		return err
	}
	t.Billing = canonical.Billing{} // release 1.0.0 did not keep it either
	if t.Request == nil {
		return nil
	}
	t.Request = new(*t.Request)
	t.Request.Digest = 0
	t.Request.CutNewest = false // a repeated request works it out again
	t.Request.Estimate = 0      // a later export works it out again
	t.Request.Cache = false     // markers change no answer
	return w.requireRoomFor(t.Request)
}

// requireRoomFor fails in version 1 if a request had options that could not be repeated from there.
func (t *tx) requireRoomFor(how *canonical.Request) error {
	switch {
	case asksForSummary(how):
		return t.requireVersion2("storing the request for a summary")
	case how.KeepScreenshots > 0:
		return t.requireVersion2("storing how many screenshots a request kept")
	}
	return nil
}
