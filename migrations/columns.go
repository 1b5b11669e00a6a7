package migrations

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// Columns are named in lower case with no separators, and matched however they are spelled.
var (
	conversationColumns = []string{"conversationid", "sessionid", "threadid", "chatid", "convid", "conversation", "session"}
	ownerColumns        = []string{"owner", "ownerid", "userid"}
	timeColumns         = []string{"time", "timestamp", "createdat", "ts"}
	parentColumns       = []string{"parentmessageid", "parentid", "parentuuid", "parent"}
	contentColumns      = []string{"content", "message", "text", "body"}
)

// column returns the first of the named columns that the row has, and that is not null.
func column(row *jsonx.Value, names ...string) *jsonx.Value {
	for _, name := range names {
		for _, member := range row.Members() {
			if spells(member.Name, name) && !member.Missing() {
				return member
			}
		}
	}
	return nil
}

// spells reports whether given is name, but for case and separators.
func spells(given, name string) bool {
	const lowerCase = 0x20 // the bit that makes an ASCII letter so
	for _, c := range []byte(given) {
		name = strings.TrimPrefix(name, "_")
		switch {
		case c == '_' || c == '-' || c == ' ':
		case name != "" && c|lowerCase == name[0]:
			name = name[1:]
		default:
			return false
		}
	}
	return name == ""
}

func spellsAny(given string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return spells(given, name) })
}

// takeColumn removes and returns a column that holds a string or a number.
func takeColumn(row *jsonx.Value, names ...string) *jsonx.Value {
	v := column(row, names...)
	if v.Kind() != jsonx.String && v.Kind() != jsonx.Number {
		return nil
	}
	row.Delete(v.Name)
	return v
}

// withoutPoint returns 7 for 7.0. A data frame writes whole numbers so if one in their column is missing.
func withoutPoint(text string) string {
	digits := strings.TrimSuffix(text, ".0")
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return text
	}
	return digits
}

// conversationOf returns the id of a row's conversation, or "".
func conversationOf(row *jsonx.Value) string { return column(row, conversationColumns...).Literal() }
