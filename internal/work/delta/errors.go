package delta

import (
	"context"
	"errors"
	"io/fs"
	"syscall"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
)

// explain turns the failure to do something to a path into a fault with a hint. The cause can still be tested for.
func explain(verb, path string, err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	reason := err
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		reason = errno // without the name of a temporary file
	}
	code := fault.Failed
	hint := ""
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		hint = "free some disk space"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		hint = "check the owner and the permissions of it and of its folder"
	case errors.Is(err, safefile.ErrBusy), errors.Is(err, errChanged):
		code = fault.Busy
		hint = "close the program that is writing to it"
	}
	return causedFault{fault.New(code, "cannot %s %s: %v", verb, text.Escape(path), reason).WithHint("%s", hint), err}
}

type causedFault struct {
	fault *fault.Error
	cause error
}

func (e causedFault) Error() string   { return e.fault.Error() }
func (e causedFault) Unwrap() []error { return []error{e.fault, e.cause} }
