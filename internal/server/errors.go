package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store"
)

// An apiError is an error as the client gets it.
type apiError struct {
	Status  int
	Code    string
	Param   string
	Message string
}

func (e *apiError) Error() string {
	if e.Param == "" {
		return e.Message
	}
	return e.Param + ": " + e.Message
}

func errorf(status int, code, format string, args ...any) *apiError {
	return &apiError{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(param, format string, args ...any) *apiError {
	return &apiError{Status: http.StatusBadRequest, Code: "invalid_value", Param: param, Message: fmt.Sprintf(format, args...)}
}

func unsupported(param, what string) *apiError {
	return &apiError{Status: http.StatusBadRequest, Code: "unsupported", Param: param, Message: what + " is not supported"}
}

// notFound is the same for what does not exist and for what is another owner's.
func notFound(what, id string) *apiError {
	return errorf(http.StatusNotFound, "not_found", "%s %.200q not found", what, id)
}

func isNotFound(err error) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && e.Status == http.StatusNotFound
}

// orNotFound names what is missing, if err says that something is.
func orNotFound(err error, what, id string) error {
	if errors.Is(err, history.ErrNotFound) {
		return notFound(what, id)
	}
	return err
}

var (
	errConflict  = errorf(http.StatusConflict, "conversation_locked", "another request changed the conversation meanwhile; send this one again")
	errChain     = invalid("conversation", "it is a chain of responses, which only previous_response_id can add to")
	errKeyReused = errorf(http.StatusUnprocessableEntity, "idempotency_key_reused", "this Idempotency-Key was used for another request")
)

// statusClientLeft is only logged. It is nginx's.
const statusClientLeft = 499

// explain returns what the client is told of any error, and logs it. Of a fault in the server, only the log has the cause.
func (c *apiCall) explain(err error) *apiError {
	e := c.classify(err)
	if e == nil {
		c.note("cause", err.Error())
		e = errorf(http.StatusInternalServerError, "server_error", "the server failed; its log has the cause")
	}
	c.note("error", e.Code)
	return e
}

func (c *apiCall) classify(err error) *apiError {
	if errors.Is(c.ctx.Err(), context.Canceled) {
		return errorf(statusClientLeft, "client_left", "the client has left")
	}
	e, isExplained := errors.AsType[*apiError](err)
	if isExplained && e.Status != http.StatusBadGateway {
		return e
	}
	_, isConflict := errors.AsType[*history.ConflictError](err)
	_, isOverBudget := errors.AsType[*history.BudgetError](err)
	_, isLocked := errors.AsType[*store.KeyError](err)
	switch {
	case c.ctx.Err() != nil:
		return errorf(http.StatusGatewayTimeout, "timeout", "the request took longer than the limit of %s", c.opts.Timeout)
	case isExplained:
		return e
	case isConflict:
		return errConflict
	case isOverBudget:
		return errorf(http.StatusBadRequest, "context_length_exceeded", "%v", err)
	case isLocked:
		return errorf(http.StatusForbidden, "no_key", "the server has no key for this owner's conversations")
	case errors.Is(err, history.ErrNotFound):
		return errorf(http.StatusNotFound, "not_found", "%v", err)
	case errors.Is(err, history.ErrTooLarge):
		return errorf(http.StatusRequestEntityTooLarge, "too_large", "%v", err)
	case errors.Is(err, history.ErrInvalid):
		return invalid("", "%v", err)
	}
	return nil
}

// errorJSON is OpenAI's shape.
type errorJSON struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

func (e *apiError) json() errorJSON {
	kind := "invalid_request_error"
	switch {
	case e.Status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case e.Status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return errorJSON{Message: e.Error(), Type: kind, Param: orNull(e.Param), Code: orNull(e.Code)}
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (c *apiCall) fail(err error) { c.replyError(c.explain(err)) }

func (c *apiCall) replyError(e *apiError) {
	_ = c.replyWith(e.Status, map[string]errorJSON{"error": e.json()}) // it holds only strings
}
