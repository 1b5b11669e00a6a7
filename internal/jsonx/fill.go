package jsonx

import (
	"bytes"
	"strings"
)

// Fill appends a template. For each hole it calls value, which appends JSON,
// or nothing if it has no value.
func Fill(dst []byte, template string, value func(dst []byte, hole string) []byte) []byte {
	for {
		i := strings.IndexByte(template, '$')
		if i < 0 {
			return append(dst, template...)
		}
		dst, template = append(dst, template[:i]...), template[i+1:]
		if strings.HasPrefix(template, "$") {
			dst, template = append(dst, '$'), template[1:]
			continue
		}
		var name, fallback string
		name, fallback, template = splitHole(template)
		n := len(dst)
		if dst = value(dst, name); len(dst) > n {
			continue
		}
		if fallback != "" {
			dst = append(dst, fallback...)
		} else {
			dst, template = dropMember(dst, template)
		}
	}
}

// dropMember takes back the name that dst ends with, and one comma. The names
// of holes' members hold no quotes.
func dropMember(dst []byte, rest string) ([]byte, string) {
	if !bytes.HasSuffix(dst, []byte(`":`)) {
		return append(dst, "null"...), rest
	}
	dst = dst[:max(bytes.LastIndexByte(dst[:len(dst)-2], '"'), 0)]
	if n := len(dst); n > 0 && dst[n-1] == ',' {
		return dst[:n-1], rest
	}
	return dst, strings.TrimPrefix(rest, ",")
}
