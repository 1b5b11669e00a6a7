package migrations

import (
	"errors"

	"github.com/histstore/histstore/internal/jsonx"
)

func isClaudeAI(_ *jsonx.Value) bool { return false }

func readClaudeAI(_ *input, _ *jsonx.Value, _ *session) error { return errors.ErrUnsupported }
