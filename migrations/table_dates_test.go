package migrations_test

import (
	"testing"
	"time"
)

func datedRows(times ...string) string {
	rows := []string{"chat_id;role;content;time"}
	for _, when := range times {
		rows = append(rows, "x;user;a;"+when)
	}
	return lines(rows...)
}

func TestSpreadsheetTimes(t *testing.T) {
	want := time.Date(2026, 2, 13, 14, 5, 0, 0, time.UTC)
	for _, given := range []string{
		"2/13/2026 14:05", "2/13/26 2:05 PM", "13/02/2026 14:05:00", "13.02.26 14:05", "2026/02/13 14:05", "13-Feb-26 14:05",
		"Feb 13, 2026, 2:05:00\u202fpm", "13 February 2026 at 14:05", "Fri, 13 Feb 2026 14:05:00 GMT", "2026-02-13 15:05:00 +0100 CET",
	} {
		if got := only(t, datedRows(given)).Turns[0].Time; !got.Equal(want) {
			t.Errorf("%s: got %v", given, got)
		}
	}
}

func TestOrderOfDayAndMonth(t *testing.T) {
	for want, times := range map[time.Month][]string{
		time.January:  {"01/02/2026", "03/13/2026"},
		time.February: {"01/02/2026", "13/03/2026"},
		time.March:    {"01.03.2026"},
		time.April:    {"04/04/2026"},
	} {
		same(t, want, only(t, datedRows(times...)).Turns[0].Time.Month())
	}
	const failed = `f: line 2: conversation "x": the time `
	checkCases(t, []readCase{
		{name: "no date tells", text: datedRows("01/02/2026"), failures: []string{failed + `"01/02/2026" can be read as more than one date; write`}},
		{name: "dates disagree", text: datedRows("01/02/2026", "13/02/2026", "02/14/2026"), failures: []string{failed + `"01/02/2026" can be read`}},
		{name: "the year may be first", text: datedRows("26/02/25"), failures: []string{failed + `"26/02/25" can be read`}},
		{name: "a serial number", text: datedRows("46055.11"), failures: []string{failed + `"46055.11" is neither`}},
		{name: "a zone by name", text: datedRows("2/13/2026 14:05 CST"), failures: []string{failed + `"2/13/2026 14:05 CST" is neither`}},
	})
}
