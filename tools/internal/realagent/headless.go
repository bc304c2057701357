package realagent

import (
	"fmt"
	"os/exec"
	"slices"
	"syscall"

	"planwatchd/tools/internal/rig"
)

// Headless is an agent that works on one prompt, and exits.
type Headless struct {
	cmd    *exec.Cmd
	output rig.Log
}

// Start starts the agent without a terminal.
func (m *Machine) Start(prompt string) (*Headless, error) {
	h := &Headless{cmd: m.Command(m.program(), slices.Concat(m.Driver.flags, m.Driver.headless, []string{prompt})...)}
	h.cmd.Stdout = &h.output
	h.cmd.Stderr = &h.output
	return h, h.cmd.Start()
}

// Wait fails unless the agent exits with 0.
func (h *Headless) Wait() error {
	err := h.cmd.Wait()
	if h.cmd.ProcessState.Success() { // even if a child still holds its output open
		return nil
	}
	return fmt.Errorf("the agent ended with %w:\n%s", err, &h.output)
}

// Kill sends SIGKILL to the agent's process group, and waits for its end.
func (h *Headless) Kill() error {
	err := syscall.Kill(-h.cmd.Process.Pid, syscall.SIGKILL)
	_ = h.cmd.Wait() // it reports the kill
	return err
}
