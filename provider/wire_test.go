package provider_test

import (
	"testing"

	"github.com/histstore/histstore/provider"
)

func TestWireJSON(t *testing.T) {
	for template, want := range map[string]string{
		``:             ``,
		`no template`:  ``,
		`$content`:     `null`,
		`{"n":1.50e3}`: `{"n":1.50e3}`,
		`{"type":"text","text":$text,"citations":[{"title":"$$5 off"}]}`: `{"type":"text","citations":[{"title":"$5 off"}]}`,
		`{"content":$content|"","role":"developer"}`:                     `{"content":"","role":"developer"}`,
	} {
		if got := string(provider.WireJSON(template)); got != want {
			t.Errorf("WireJSON(%s) = %s, want %s", template, got, want)
		}
	}
}
