package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"planwatchd/packaging/systemd"
)

const (
	nfpmConfig = "packaging/deb/nfpm.yaml"
	// nfpmModule is kept out of go.mod, where it would bring dozens of others.
	nfpmModule = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"
)

// deb returns a Debian package of files and the user unit.
func (r *release) deb(ctx context.Context, arch string, files []file) ([]byte, error) {
	unit, err := systemd.Unit{Executable: "/usr/bin/planwatchd"}.Render()
	if err != nil {
		return nil, err
	}
	config, err := filepath.Abs(nfpmConfig)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(r.work, "deb_"+arch)
	if err := writeFiles(dir, append(slices.Clip(files), file{systemd.UnitName, 0o644, []byte(unit)})); err != nil {
		return nil, err
	}

	deb := dir + ".deb"
	cmd := nfpm(ctx, "package", "--packager", "deb", "--config", config, "--target", deb)
	cmd.Dir = dir
	cmd.Env = append(datedEnv(r.date), "ARCH="+arch, "VERSION="+r.version)
	if _, err := output(cmd); err != nil {
		return nil, err
	}
	return os.ReadFile(deb)
}

func nfpm(ctx context.Context, args ...string) *exec.Cmd {
	if path, err := exec.LookPath("nfpm"); err == nil {
		return exec.CommandContext(ctx, path, args...)
	}
	return exec.CommandContext(ctx, "go", append([]string{"run", nfpmModule}, args...)...)
}

// writeFiles writes files under dir, with their exact modes whatever the umask.
func writeFiles(dir string, files []file) error {
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.data, f.mode); err != nil {
			return err
		}
		if err := os.Chmod(path, f.mode); err != nil {
			return err
		}
	}
	return nil
}
