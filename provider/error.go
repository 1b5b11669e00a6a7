package provider

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/refusal"
	"github.com/histstore/histstore/internal/stream"
)

// Error is an error that the provider sent, as a body or within a stream, or the error page of a proxy before it.
type Error struct {
	Type, Message string
}

func (e *Error) Error() string { return (*stream.Error)(e).Error() }

// ErrorKind says what an [Error] is about. Later versions may add kinds.
type ErrorKind string

// The kinds of error.
const (
	ErrorContextOverflow ErrorKind = "context-overflow" // the request has too many tokens, or bytes
	ErrorMedia           ErrorKind = "media"            // an attachment is refused
	ErrorReasoning       ErrorKind = "reasoning"        // earlier reasoning is refused, or is missing
	ErrorTools           ErrorKind = "tools"            // a tool, the choice of one, a call or a result is refused
	ErrorSetting         ErrorKind = "setting"          // a setting or its value is refused
	ErrorRateLimit       ErrorKind = "rate-limit"       // too much was asked in too short a time
	ErrorOverload        ErrorKind = "overload"         // any passing fault of a server, or a garbled call of its model
	ErrorKey             ErrorKind = "key"              // the key is wrong, lacks a permission, or has no credit left
	ErrorOther           ErrorKind = "other"            // none of these
)

// Kind tells what the error is about, from its Type and Message. The Type may be an HTTP status, such as "429".
func (e *Error) Kind() ErrorKind { return ErrorKind(refusal.Read(e.Type, e.Message).Kind) }

// Retryable reports whether the same request may succeed after a wait.
func (e *Error) Retryable() bool {
	kind := e.Kind()
	return kind == ErrorRateLimit || kind == ErrorOverload
}

// DecodeError returns the error of a response with that HTTP status, which is zero if it is not
// known. It is nil if neither the status nor the body is an error's.
//
// It tells more errors apart than [DecodeResponse], which sees no status. The Type begins with
// the status if the body has no type, or if the status changes the kind. Where the body names
// the refused field apart from the message, the Message ends with that.
func DecodeError(status int, body []byte) *Error {
	_, err := DecodeResponse("", bytes.NewReader(body), nil)
	e, found := errors.AsType[*Error](err)
	failed := status >= 400
	switch {
	case found:
		e.Message += unnamedField(body, e.Message)
	case failed:
		e = &Error{Message: strings.TrimSpace(string(body))}
	default:
		return nil
	}
	if !failed {
		return e
	}
	withStatus := &Error{Type: strings.TrimSpace(strconv.Itoa(status) + " " + e.Type), Message: e.Message}
	if e.Type == "" || withStatus.Kind() != e.Kind() {
		return withStatus
	}
	return e
}

// unnamedField returns the field that an error body names and its message does not, in brackets.
func unnamedField(body []byte, message string) string {
	root, _ := jsonx.Parse(body) // a stream or a page has no such field
	field := root.Get("error", "param").Str() + root.Get("param").Str()
	if strings.Contains(message, field) {
		return ""
	}
	return " (" + field + ")"
}
