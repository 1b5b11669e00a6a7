// Package words writes counts, sizes, times and excerpts for people, alike in
// every command and transcript.
package words

import (
	"fmt"
	"strings"
	"time"
)

// Noun is the form of a noun that follows n.
func Noun(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "ch"):
		return noun + "es"
	case strings.HasSuffix(noun, "ry"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

// Count is n with its noun: "1 turn", "2 turns".
func Count(n int, noun string) string { return fmt.Sprintf("%d %s", n, Noun(n, noun)) }

// Size is a number of bytes, in the largest unit that it fills.
func Size[N int | int64](bytes N) string {
	if bytes < 1024 {
		return Count(int(bytes), "byte")
	}
	units := []string{"KiB", "MiB", "GiB", "TiB"}
	size := float64(bytes) / 1024
	for size >= 1024 && len(units) > 1 {
		size /= 1024
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}

// Time is t in UTC, to the minute, or "" if t is zero.
func Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 MST")
}
