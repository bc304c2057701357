// Package fault is the one error type that the CLI, the socket and MCP share.
package fault

import (
	"errors"
	"fmt"

	"planwatchd/internal/base/hint"
)

// Code names a kind of failure. Codes are public: programs match on them.
type Code string

// The codes.
const (
	Usage       Code = "usage"
	NoPlan      Code = "no_plan"
	Ambiguous   Code = "several_plans"
	InvalidPlan Code = "invalid_plan"
	NotFound    Code = "not_found"
	Conflict    Code = "conflict"
	Busy        Code = "busy"
	NotApproved Code = "not_approved"
	CheckFailed Code = "check_failed"
	OutsideRoot Code = "outside_root"
	UnknownRoot Code = "unknown_root"
	TooLarge    Code = "too_large"
	BadConfig   Code = "bad_config"
	BadState    Code = "bad_state"
	NoDaemon    Code = "no_daemon"
	Sandboxed   Code = "sandboxed"
	Unsupported Code = "unsupported"
	Failed      Code = "failed"
)

// Error says what went wrong and, in Hint, what to do about it.
type Error struct {
	Code    Code      `json:"code"`
	Message string    `json:"message"`
	Hint    hint.Hint `json:"hint,omitempty"`
}

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns a copy of e that carries the fix, which hint.New formats.
func (e *Error) WithHint(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Hint: hint.New(format, args...)}
}

// For returns a copy of e whose fix acts on the plan at an address.
func (e *Error) For(address hint.Address) *Error { return e.WithHint("%s", e.Hint.For(address)) }

func (e *Error) Error() string { return e.Message }

// From returns err as an *Error. An error of another type gets the code Failed.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: e.Code, Message: err.Error(), Hint: e.Hint}
	}
	return &Error{Code: Failed, Message: err.Error()}
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
