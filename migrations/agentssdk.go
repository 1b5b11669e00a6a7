package migrations

import (
	"errors"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

func isAgentsSDK(_ *jsonx.Value) bool { return false }

func readAgentsSDK(_ *input, _ []message) ([]canonical.Turn, error) {
	return nil, errors.ErrUnsupported
}
