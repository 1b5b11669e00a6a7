package record

import "github.com/histstore/histstore/canonical"

// HasBilling reports whether a turn's record would have a field for its billing.
func HasBilling(t *canonical.Turn) bool {
	b := &t.Billing
	return len(b.ResponseID)+len(b.Tier)+len(b.ServerCalls)+len(b.Advisors) > 0 || b.CacheWriteHour != 0
}

// billing writes the fields of a turn's head that hold its billing.
func (m *mapWriter) billing(b *canonical.Billing) {
	m.str(fieldResponseID, b.ResponseID)
	m.str(fieldTier, b.Tier)
	m.int(fieldCacheWriteHour, b.CacheWriteHour)
	if len(b.ServerCalls) > 0 {
		writeMap(m.field(fieldServerCalls), b.ServerCalls, m.w.int)
	}
	if len(b.Advisors) > 0 {
		writeMap(m.field(fieldAdvisors), b.Advisors, m.w.usage)
	}
}

// billing reads one of those fields. An export has no use for them.
func (d *decoder) billing(b *canonical.Billing, field int) {
	if d.forExport() && !d.checksBilling {
		d.skip()
		return
	}
	switch field {
	case fieldResponseID:
		b.ResponseID = d.copied()
	case fieldTier:
		b.Tier = d.copied()
	case fieldCacheWriteHour:
		b.CacheWriteHour = d.int()
	case fieldServerCalls:
		b.ServerCalls = readMap(d, d.int)
	case fieldAdvisors:
		b.Advisors = readMap(d, d.usage)
	}
}
