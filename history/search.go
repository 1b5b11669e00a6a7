package history

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// Hit is the first place in a block where a search found its text.
type Hit struct {
	Conversation string         `json:"conversation"`
	Seq          int            `json:"seq"`
	Role         canonical.Role `json:"role"`
	Kind         canonical.Kind `json:"kind"` // of the block
	// Match is the text as it is stored, between up to 40 characters on each side.
	Before string `json:"before"`
	Match  string `json:"match"`
	After  string `json:"after"`
}

const hitContext = 40

var errStop = errors.New("the loop has ended")

// Search finds text in messages, arguments and results, without regard to case. It
// reads every turn, abandoned ones too. An error comes last.
func (h *History) Search(ctx context.Context, text string) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		if text == "" {
			yield(Hit{}, fmt.Errorf("%w: there is no text to search for", ErrInvalid))
			return
		}
		wanted := fold(text)
		err := h.eachTurn(ctx, func(id string, t *canonical.Turn) error {
			for _, b := range t.Blocks {
				hit, ok := findIn(&b, wanted)
				if !ok {
					continue
				}
				hit.Conversation = id
				hit.Seq = t.Seq
				hit.Role = t.Role
				hit.Kind = b.Kind
				if !yield(hit, nil) {
					return errStop
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStop) {
			yield(Hit{}, err)
		}
	}
}

func (h *History) eachTurn(ctx context.Context, fn func(id string, t *canonical.Turn) error) error {
	return h.each(ctx, func(c *Conversation) error {
		for t, err := range c.Turns(ctx, TurnsOptions{All: true, SkipAttachments: true}) {
			if err == nil {
				err = fn(c.id, &t)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func findIn(b *canonical.Block, wanted string) (Hit, bool) {
	var text string
	switch b.Kind {
	case canonical.KindText, canonical.KindMedia:
		return find(b.Text, wanted)
	case canonical.KindCall:
		text = b.Arguments
	case canonical.KindResult:
		text = b.Output()
	default:
		return Hit{}, false
	}
	hit, ok := find(text, wanted)
	if !ok && strings.Contains(text, `\`) && jsonx.Valid(text) {
		return find(jsonx.Unescape(text), wanted) // JSON may spell é as \u00e9
	}
	return hit, ok
}

func find(text, wanted string) (Hit, bool) {
	folded := fold(text)
	at := strings.Index(folded, wanted)
	if at < 0 {
		return Hit{}, false
	}
	// Folding keeps the number of characters, though not of bytes.
	runes := []rune(text)
	start := utf8.RuneCountInString(folded[:at])
	end := min(start+utf8.RuneCountInString(wanted), len(runes))
	return Hit{
		Before: string(runes[max(start-hitContext, 0):start]),
		Match:  string(runes[start:end]),
		After:  string(runes[end:min(end+hitContext, len(runes))]),
	}, true
}

func fold(s string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
}
