package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"planwatchd/internal/base/text"
)

// commandTimeout is how long the user's command has for one notice.
const commandTimeout = 15 * time.Second

// SendCommand runs a program with its arguments, and gives it n as one line of JSON on standard input.
// Nothing of n is in its command line or environment. It runs in /, so that no project can supply
// the program. It is killed with its children after commandTimeout, or sooner if ctx ends.
func SendCommand(ctx context.Context, command []string, n Notice) error {
	n.Title = text.Escape(n.Title)
	n.Body = text.EscapeLines(n.Body)
	input, err := json.Marshal(n)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stderr firstBytes
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = "/"
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // what it leaves in the background may hold its pipes
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return errors.New("on_notice did not finish in time, and was ended")
	default:
		return errors.New(strings.TrimSuffix(fmt.Sprintf("on_notice: %v: %s", err, text.Line(string(stderr), 200)), ": "))
	}
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const most = 1 << 10
	*b = append(*b, p[:min(len(p), most-len(*b))]...)
	return len(p), nil
}
