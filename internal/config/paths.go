package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"planwatchd/internal/base/fault"
)

// Paths says where one user's files are.
type Paths struct {
	Home   string
	Config string // config.yaml
	State  string // a folder
	Socket string
	Lock   string // held by the one daemon
}

// maxSocketPath is what sun_path holds on macOS, the stricter system.
const maxSocketPath = 103

// Locate finds the paths. The socket and the lock ignore XDG variables, which
// a service manager, a hook and an MCP server each see differently.
func Locate(getenv func(string) string) (Paths, error) {
	p := Paths{Home: getenv("HOME")}
	xdg := func(name, fallback string) string {
		if dir := getenv(name); filepath.IsAbs(dir) {
			return filepath.Join(dir, "planwatchd")
		}
		return filepath.Join(p.Home, fallback, "planwatchd")
	}
	var runtimeDir string
	switch dir := getenv("PLANWATCHD_HOME"); {
	case dir != "":
		dir, err := filepath.Abs(dir)
		if err != nil {
			return p, err
		}
		p.Home = cmp.Or(p.Home, dir)
		p.Config = filepath.Join(dir, "config.yaml")
		p.State = dir
		runtimeDir = dir
	case p.Home == "":
		return p, fault.New(fault.BadConfig, "HOME is not set").
			WithHint("set HOME, or PLANWATCHD_HOME to a folder for planwatchd's files")
	default:
		p.Config = filepath.Join(xdg("XDG_CONFIG_HOME", ".config"), "config.yaml")
		p.State = xdg("XDG_STATE_HOME", ".local/state")
		runtimeDir = filepath.Join(p.Home, ".local/state/planwatchd")
	}
	p.Lock = filepath.Join(runtimeDir, "planwatchd.lock")
	p.Socket = filepath.Join(runtimeDir, "planwatchd.sock")
	if len(p.Socket) > maxSocketPath {
		sum := sha256.Sum256([]byte(runtimeDir))
		p.Socket = fmt.Sprintf("/tmp/planwatchd-%d/%x.sock", os.Getuid(), sum[:8])
	}
	return p, nil
}
