// Package inline reads files that travel inside JSON, however clients spell them.
package inline

import (
	"encoding/base64"
	"strings"
)

// SplitURL returns the MIME type and the base64 of a data URL.
func SplitURL(address string) (mimeType, data string, ok bool) {
	rest, ok := strings.CutPrefix(address, "data:")
	if !ok {
		return "", "", false
	}
	mimeType, data, _ = strings.Cut(rest, ";base64,")
	return mimeType, data, data != ""
}

var standard = strings.NewReplacer("-", "+", "_", "/", "\r", "", "\n", "", "=", "")

// Standard returns base64 in the usual alphabet, padded and on one line. Google's SDKs write the URL-safe one.
func Standard(data string) string {
	if !strings.ContainsAny(data, "-_\r\n") && len(data)%4 == 0 {
		return data
	}
	data = standard.Replace(data)
	return data + "==="[:(4-len(data)%4)%4]
}

// Decode reads base64 in any form that [Standard] takes.
func Decode(data string) ([]byte, error) { return base64.StdEncoding.DecodeString(Standard(data)) }
