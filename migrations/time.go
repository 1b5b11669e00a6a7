package migrations

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/histstore/histstore/internal/jsonx"
)

var timeLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
	"2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 UTC",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

// parseTime reads ISO 8601 as databases print it, or Unix time in any usual
// unit. A time with no zone is in UTC.
func parseTime(v *jsonx.Value) (time.Time, error) {
	text := strings.TrimSpace(v.Literal())
	if text == "" {
		return time.Time{}, nil
	}
	iso := text
	if day := len(time.DateOnly); len(text) > day && text[day] == ' ' {
		iso = text[:day] + "T" + text[day+1:]
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, iso); err == nil {
			return t.UTC(), nil
		}
	}
	if t, ok := parseUnixTime(text); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("the time %.40q is neither like 2026-02-03T09:00:00Z nor Unix time", text)
}

// parseUnixTime reads seconds, milliseconds, microseconds or nanoseconds, and tells them by their size.
func parseUnixTime(text string) (time.Time, bool) {
	n, err := strconv.ParseFloat(text, 64)
	// Smaller numbers are counters or dates, such as 20260203, rather than days of 1973 or before.
	plausible := n >= 1e8 && n < 1e19
	if err != nil || !plausible {
		return time.Time{}, false
	}
	micros := n * 1e6
	for micros >= 1e17 { // after the year 5000, so the unit is a smaller one
		micros /= 1000
	}
	return time.UnixMicro(int64(math.Round(micros))).UTC(), true
}

// timeOf is parseTime for a tool's log, where a time that is not understood is no reason to lose a turn.
func timeOf(v *jsonx.Value) time.Time {
	t, _ := parseTime(v)
	return t
}
