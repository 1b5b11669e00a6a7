package migrations

import (
	"errors"

	"github.com/histstore/histstore/internal/jsonx"
)

func isOpencode(_ *jsonx.Value) bool { return false }

func readOpencode(_ *input, _ *jsonx.Value, _ *session) error { return errors.ErrUnsupported }
