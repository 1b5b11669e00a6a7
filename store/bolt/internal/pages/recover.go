package pages

// Recover is [Inspection.Verify] that also hands over every readable entry, even
// from leaves to which no link leads any more.
//
// Entries that are known to be current go to current. If the file no longer says
// which pages are in use, the others go to uncertain afterwards, unless that is
// nil. They may be outdated or deleted ones.
func (in *Inspection) Recover(heartbeat func() error, current, uncertain Keeper) (faults []error, err error) {
	w, err := in.walk(heartbeat, current)
	if err != nil {
		return nil, err
	}
	if !w.brokenLink {
		return w.faults, nil
	}
	// A leaf that is not free is current, whether or not a link leads to it.
	freelistIsSound := in.LastCommit.free != nil && (in.HasCloseMark || !w.freeLink)
	if freelistIsSound {
		err = w.visitUnlinked(current)
	} else if uncertain != nil {
		err = w.visitUnlinked(uncertain)
	}
	return w.faults, err
}

// visitUnlinked reads each page that is neither reached nor free as a leaf.
func (w *walk) visitUnlinked(keep Keeper) error {
	for id := uint64(firstDataPage); id < w.end(); id++ {
		if !w.unlinked(id) {
			continue
		}
		if err := w.heartbeat(); err != nil {
			return err
		}
		if err := w.recoverLeaf(id, keep); err != nil {
			return err
		}
	}
	return nil
}

// recoverLeaf does not trust the page's header, which may be what is damaged. The
// checksums alone decide what is an entry.
func (w *walk) recoverLeaf(id uint64, keep Keeper) error {
	s := w.snapshot
	p := page{id: id, data: s.data[id*s.pageSize : s.pageCount()*s.pageSize], leaf: true}
	countInHeader := u16(p.data[10:])
	countByOffset := u32(p.element(0)[4:]) / elementSize // the first key follows the last element
	mostThatFit := (s.pageSize - headerSize) / elementSize
	count := min(max(countInHeader, countByOffset), mostThatFit)
	for i := range int(count) {
		key, stored := p.raw(i)
		if !KeyMatches(key, stored) {
			continue
		}
		if _, err := Decode(key, stored); err != nil {
			continue
		}
		_, _, end := p.span(i)
		w.markReached(id, int(end))
		if err := keep(key, stored); err != nil {
			return err
		}
	}
	return nil
}
