package media

import (
	"encoding/base64"
	"strings"
)

// SplitDataURL returns the MIME type and the base64 of a data URL.
func SplitDataURL(address string) (mimeType, data string, ok bool) {
	rest, ok := strings.CutPrefix(address, "data:")
	if !ok {
		return "", "", false
	}
	mimeType, data, _ = strings.Cut(rest, ";base64,")
	return mimeType, data, data != ""
}

var standard = strings.NewReplacer("-", "+", "_", "/", "\r", "", "\n", "", "=", "")

// StandardBase64 returns base64 in the usual alphabet, padded and on one line. Google's SDKs write the URL-safe one.
func StandardBase64(data string) string {
	if !strings.ContainsAny(data, "-_\r\n") && len(data)%4 == 0 {
		return data
	}
	data = standard.Replace(data)
	return data + "==="[:(4-len(data)%4)%4]
}

// DecodeBase64 reads base64 in any form that [StandardBase64] takes.
func DecodeBase64(data string) ([]byte, error) {
	return base64.StdEncoding.DecodeString(StandardBase64(data))
}
