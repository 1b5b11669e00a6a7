package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/internal/jsonx"
)

// BenchmarkValues compares the splitter with jsontext doing the same job, without the limits.
func BenchmarkValues(b *testing.B) {
	message := fmt.Sprintf(`{"role":"user","content":%q}`, strings.Repeat("Some words of a message.\n", 25))
	line := `{"messages":[` + strings.Repeat(message+",", 40) + message + "]}\n"
	text := strings.Repeat(line, 500)

	b.Run("splitter", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			for _, err := range Values(strings.NewReader(text)) {
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	})
	b.Run("jsontext", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			decoder := jsontext.NewDecoder(strings.NewReader(text), jsonx.Lenient)
			var err error
			for err == nil {
				_, err = decoder.ReadValue()
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
		}
	})
}
