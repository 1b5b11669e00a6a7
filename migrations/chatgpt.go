package migrations

import (
	"errors"

	"github.com/histstore/histstore/internal/jsonx"
)

func isChatGPT(_ *jsonx.Value) bool { return false }

func readChatGPT(_ *input, _ *jsonx.Value, _ *session) error { return errors.ErrUnsupported }
