package migrations

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/histstore/histstore/internal/jsonx"
)

// A dateOrder is what the dates of a table have shown, by a number over 12, about those like 01/02/2026.
type dateOrder struct{ dayFirst, monthFirst bool }

var (
	// yearLastDate captures two numbers, what parts them, and the year.
	yearLastDate = regexp.MustCompile(`^(\d\d?)([/.-])(\d\d?)[/.-](\d{4}|\d\d)\b`)
	dateAndClock = regexp.MustCompile(`^(.+?)(?:,? (?:AT )?|T)(\d\d?:\d\d.*)$`)

	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006", "Monday, 2 January 2006",
	}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"", " UTC", " GMT", "Z07:00", " Z07:00", " Z0700", " Z0700 MST"}
)

const (
	lastMonth = 12
	dateFix   = "write the column as yyyy-mm-dd hh:mm:ss"
	// earliestShortYear is the first year of two digits that a conversation with a model can have.
	earliestShortYear = 20
)

// note learns from one time of the table.
func (o *dateOrder) note(text string) {
	if d, ok := splitDate(strings.TrimSpace(text)); ok {
		o.dayFirst = o.dayFirst || d.first > lastMonth
		o.monthFirst = o.monthFirst || d.second > lastMonth
	}
}

// A numericDate is a date whose year comes last.
type numericDate struct {
	first, second, year int
	dotted              bool
	rest                string
}

func splitDate(text string) (numericDate, bool) {
	match := yearLastDate.FindStringSubmatch(text)
	if match == nil {
		return numericDate{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(match[i]) // it is a few digits
		return n
	}
	return numericDate{first: number(1), second: number(3), year: number(4), dotted: match[2] == ".", rest: text[len(match[0]):]}, true
}

// parse is parseTime for a table, which may have been through a spreadsheet.
func (o dateOrder) parse(v *jsonx.Value) (time.Time, error) {
	t, err := parseTime(v)
	if err == nil {
		return t, nil
	}
	text := strings.ToUpper(strings.Join(strings.Fields(v.Literal()), " "))
	if d, ok := splitDate(text); ok {
		text, ok = o.yearFirst(d)
		if !ok {
			cause := fmt.Errorf(`the time %.40q can be read as more than one date; %s, or name "-" as the time column`, v.Literal(), dateFix)
			return time.Time{}, askForColumn(cause, "time=-")
		}
	}
	if t, ok := parseSpreadsheetTime(text); ok {
		return t, nil
	}
	return time.Time{}, askForColumn(fmt.Errorf("%w; %s, or name another time column", err, dateFix), "time=NAME", "time=-")
}

// yearFirst rewrites a date in the order of ISO 8601, unless it is ambiguous.
func (o dateOrder) yearFirst(d numericDate) (string, bool) {
	if d.year < 100 {
		yearMayBeFirst := !d.dotted && d.first >= earliestShortYear && d.first != d.year
		if yearMayBeFirst || d.year < earliestShortYear {
			return "", false
		}
		d.year += 2000
	}
	var dayFirst bool
	switch {
	case d.first > lastMonth || d.second > lastMonth || d.first == d.second:
		dayFirst = d.first > lastMonth
	case o.dayFirst != o.monthFirst:
		dayFirst = o.dayFirst
	case d.dotted && !o.monthFirst:
		dayFirst = true
	default:
		return "", false
	}
	day, month := d.second, d.first
	if dayFirst {
		day, month = month, day
	}
	return fmt.Sprintf("%d-%d-%d%s", d.year, month, day, d.rest), true
}

// parseSpreadsheetTime reads a date that cannot be mistaken, and any time of day after it.
func parseSpreadsheetTime(text string) (time.Time, bool) {
	date, clock := text, "0:00"
	if match := dateAndClock.FindStringSubmatch(text); match != nil {
		date, clock = match[1], match[2]
	}
	for _, layout := range dateLayouts {
		if day, err := time.Parse(layout, date); err == nil {
			return atTimeOfDay(day, clock)
		}
	}
	return time.Time{}, false
}

func atTimeOfDay(day time.Time, clock string) (time.Time, bool) {
	text := day.Format(time.DateOnly) + " " + clock
	for _, zone := range zoneLayouts {
		for _, layout := range clockLayouts {
			if t, err := time.Parse(time.DateOnly+" "+layout+zone, text); err == nil {
				return t.UTC(), true
			}
		}
	}
	return time.Time{}, false
}
