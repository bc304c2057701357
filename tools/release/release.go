package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// release holds what all targets share.
type release struct {
	work, out string // absolute folders
	version   string
	date      time.Time
	documents []file
	checksums []byte
}

// file is one member of an archive or package.
type file struct {
	name string // relative, with slashes
	mode os.FileMode
	data []byte
}

// prepare builds planwatchd for this machine, and has it describe itself.
func prepare(ctx context.Context, work, out string) (*release, error) {
	if _, err := os.Stat(nfpmConfig); err != nil {
		return nil, fmt.Errorf("run this from the root of the repository: %w", err)
	}
	out, err := filepath.Abs(out)
	if err != nil {
		return nil, err
	}
	r := &release{work: work, out: out}
	native, err := r.build(ctx, target{runtime.GOOS, runtime.GOARCH})
	if err != nil {
		return nil, err
	}
	r.version, err = versionOf(ctx, native)
	if err != nil {
		return nil, err
	}
	r.date, err = dateOf(native)
	if err != nil {
		return nil, err
	}
	r.documents, err = documentsOf(ctx, native, filepath.Join(work, "man"))
	if err != nil {
		return nil, err
	}
	return r, os.MkdirAll(out, 0o755)
}

// build returns the path of a static binary for t.
func (r *release) build(ctx context.Context, t target) (string, error) {
	path := filepath.Join(r.work, t.os+"_"+t.arch, "planwatchd")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w",
		"-o", path, "./cmd/planwatchd")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch)
	_, err := output(cmd)
	return path, err
}

// publish writes the archive for t, and for Linux the package too.
func (r *release) publish(ctx context.Context, t target) error {
	path, err := r.build(ctx, t)
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	files := append([]file{{"planwatchd", 0o755, binary}}, r.documents...)

	stem := fmt.Sprintf("planwatchd_%s_%s_%s", r.version, t.os, t.arch)
	archive, err := tarGz(stem, files, r.date)
	if err != nil {
		return err
	}
	if err := r.write(stem+".tar.gz", archive); err != nil {
		return err
	}
	if t.os != "linux" {
		return nil
	}
	deb, err := r.deb(ctx, t.arch, files)
	if err != nil {
		return err
	}
	return r.write(fmt.Sprintf("planwatchd_%s_%s.deb", r.version, t.arch), deb)
}

func (r *release) write(name string, data []byte) error {
	path := filepath.Join(r.out, name)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		return err
	}
	r.checksums = fmt.Appendf(r.checksums, "%x  %s\n", sha256.Sum256(data), name)
	fmt.Println(path)
	return nil
}

// writeChecksums lists the files written so far, as `sha256sum -c` reads them.
func (r *release) writeChecksums() error { return r.write("checksums.txt", r.checksums) }
