package migrations

import (
	"errors"

	"github.com/histstore/histstore/internal/jsonx"
)

func isShareGPT(_ *jsonx.Value) bool { return false }

func readShareGPT(_ *input, _ *jsonx.Value, _ *session) error { return errors.ErrUnsupported }
