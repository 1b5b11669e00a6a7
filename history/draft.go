package history

import (
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// A draft is a turn with all the work done that needs no transaction.
type draft struct {
	canonical.Turn
	body   record.Body
	tokens int

	// originalSetup is set if the turn is a copy of a stored one, as in a fork.
	originalSetup *record.Setup
}

func newDrafts(turns []canonical.Turn) ([]draft, error) {
	drafts := make([]draft, len(turns))
	for i := range turns {
		d := &drafts[i]
		d.Turn = turns[i]
		if err := d.prepare(); err != nil {
			return nil, fmt.Errorf("turn %d of %d: %w", i+1, len(turns), err)
		}
	}
	return drafts, nil
}

func (d *draft) prepare() (err error) {
	d.body, err = record.EncodeBody(&d.Turn, nil)
	if errors.Is(err, ErrTooLarge) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	d.tokens = estimateTokens(&d.Turn)
	if d.Key == "" {
		return nil
	}
	return checkName("turn key", d.Key)
}
