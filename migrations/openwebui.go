package migrations

import (
	"errors"

	"github.com/histstore/histstore/internal/jsonx"
)

func isOpenWebUI(_ *jsonx.Value) bool { return false }

func readOpenWebUI(_ *input, _ *jsonx.Value, _ *session) error { return errors.ErrUnsupported }
