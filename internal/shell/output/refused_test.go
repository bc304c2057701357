package output_test

import (
	"strings"
	"testing"

	"planwatchd/internal/shell/output"
)

func TestRefusedPaths(t *testing.T) {
	for printed, want := range map[string]string{
		"sh: 1: cannot create /home/a b/x: Permission denied":                                "/home/a b/x",
		"/bin/bash: line 3: ../lib/x: Operation not permitted":                               "../lib/x",
		"touch: cannot touch ‘/home/x’: Permission denied":                                   "/home/x",
		"E   PermissionError: [Errno 13] Permission denied: '/home/x'":                       "/home/x",
		"Error: EACCES: permission denied, open '/home/x'":                                   "/home/x",
		"a_test.go:9: open /home/x: permission denied":                                       "/home/x",
		"error: failed to create `/home/x`\n\nCaused by:\n  Permission denied (os error 13)": "/home/x",
		"ok /home/x\nwant permission denied, got nil":                                        "",
		"npm warn logfile EACCES: permission denied, open '/home/x'":                         "",
		"GET https://example.com/x: permission denied":                                       "",
	} {
		c := output.NewCommand(output.NewSecrets(nil), 0, nil)
		c.Feed([]byte(printed))
		c.Finish()
		if got := strings.Join(c.Refused(), "|"); got != want {
			t.Errorf("%q gave %q", printed, got)
		}
	}
}
