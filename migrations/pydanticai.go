package migrations

import (
	"errors"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

func isPydanticAI(_ *jsonx.Value) bool { return false }

func readPydanticAI(_ *input, _ []message) ([]canonical.Turn, error) {
	return nil, errors.ErrUnsupported
}
