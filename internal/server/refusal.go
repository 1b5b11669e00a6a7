package server

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// A refusal is an upstream's own error.
type refusal struct {
	*apiError
	cause   *provider.Error
	request *history.Request // nil if the error came under a status of success: a request is not kept while its answer is read
}

func (r *refusal) Unwrap() error { return r.apiError }

// errorCodes are OpenAI's for the kinds that clients act on.
var errorCodes = map[provider.ErrorKind]string{
	provider.ErrorContextOverflow: "context_length_exceeded",
	provider.ErrorRateLimit:       "rate_limit_exceeded",
	provider.ErrorOverload:        "server_error",
}

func (up *upstream) refusal(status int, cause *provider.Error) *refusal {
	code := cmp.Or(errorCodes[cause.Kind()], "upstream_"+string(cause.Kind()))
	message := cmp.Or(up.withoutKey(cause.Message), http.StatusText(status))
	return &refusal{apiError: errorf(status, code, "the upstream says: %.4000s", message), cause: cause}
}

// readError is for the error of reading an answer that came with a status of success.
func (up *upstream) readError(err error) error {
	cause, isRefusal := errors.AsType[*provider.Error](err)
	switch {
	case isRefusal:
		return up.refusal(statusOf(cause), cause)
	case errors.Is(err, history.ErrNotFound): // the conversation was deleted meanwhile
		return err
	default:
		return errorf(http.StatusBadGateway, "server_error", "the upstream's answer cannot be read: %.1000s", up.withoutKey(err.Error()))
	}
}

func statusOf(e *provider.Error) int {
	switch e.Kind() {
	case provider.ErrorRateLimit:
		return http.StatusTooManyRequests
	case provider.ErrorOverload, provider.ErrorKey, provider.ErrorOther:
		return http.StatusBadGateway
	default:
		return http.StatusBadRequest
	}
}
