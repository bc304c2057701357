package notifytest

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// busConfig names no service folders, so the bus can never start a real
// notification server. An abstract socket has no path that could be too long.
const busConfig = `<busconfig>
  <type>session</type>
  <listen>unix:abstract=planwatchd-test-%s</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*"/>
    <allow receive_sender="*"/>
    <allow own="*"/>
  </policy>
</busconfig>
`

// StartBus runs an empty session bus until the test ends, and returns its
// address. Without dbus-daemon it skips the test, or fails it when CI is true.
func StartBus(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("notices go over D-Bus only on Linux")
	}
	if _, err := exec.LookPath("dbus-daemon"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	config := filepath.Join(t.TempDir(), "bus.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, busConfig, rand.Text()), 0o600); err != nil {
		t.Fatal(err)
	}

	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--nofork", "--print-address", "--config-file="+config)
	daemon.Stderr = t.Output()
	stdout, err := daemon.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() }) // the test's context has killed it

	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("dbus-daemon printed no address: %v", err)
	}
	return strings.TrimSpace(address)
}
