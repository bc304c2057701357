package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// MergeText combines two edits of base, as `git merge-file` does. A conflict yields no text.
func MergeText(ctx context.Context, base, ours, theirs []byte) (merged []byte, clean bool, err error) {
	s, err := NewScratch("", "planwatchd-merge-", false)
	if err != nil {
		return nil, false, err
	}
	defer s.Remove()
	for name, content := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(s.dir, name), content, 0o600); err != nil {
			return nil, false, err
		}
	}
	out, err := s.Run(ctx, nil, "merge-file", "--stdout", "ours", "base", "theirs")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 && out != "" {
		return nil, false, nil // the status counts the conflicts
	}
	if err != nil {
		return nil, false, err
	}
	return []byte(out), true, nil
}
