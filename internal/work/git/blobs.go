package git

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os/exec"
	"strings"
)

// CommittedBlobs maps paths in the folder to their blobs in a commit. It may map others too.
func (r Repo) CommittedBlobs(ctx context.Context, commit string, paths []string) (map[string]string, error) {
	const few = 64 // beyond which listing all is quicker
	args := []string{"--no-replace-objects", "ls-tree", "-r", "-z", commit, "--"}
	if len(paths) <= few {
		args = append(args, paths...)
	}
	out, err := r.run(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	blobs := map[string]string{}
	for _, line := range splitAtNUL(out) {
		object, path, _ := strings.Cut(line, "\t")
		if _, id, ok := strings.Cut(object, " blob "); ok {
			blobs[path] = id
		}
	}
	return blobs, nil
}

// NewBlobHash returns the hash that gives size raw bytes their id, in a repository that has ids like the given one.
func NewBlobHash(like string, size int64) hash.Hash {
	h := sha1.New()
	if len(like) == 2*sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}

// Blobs reads raw blobs through one git process, which it starts when needed. Close ends it.
type Blobs struct {
	Repo Repo

	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func (b *Blobs) start(ctx context.Context) error {
	cmd := b.Repo.command(ctx, nil, "--no-replace-objects", "cat-file", "--batch")
	var err error
	b.in, b.out, err = startWithPipes(cmd)
	if err == nil {
		b.cmd = cmd
	}
	return err
}

// Copy writes a blob to w.
func (b *Blobs) Copy(ctx context.Context, w io.Writer, id string) error {
	if b.cmd == nil {
		if err := b.start(ctx); err != nil {
			return err
		}
	}
	fmt.Fprintln(b.in, id)
	header, _ := b.out.ReadString('\n')
	var size int64
	if _, err := fmt.Sscanf(header, id+" blob %d\n", &size); err != nil {
		if header != id+" missing\n" {
			b.Close()
		}
		return fmt.Errorf("git no longer has its content (blob %.12s)", id)
	}
	_, err := io.CopyN(w, b.out, size)
	if err == nil {
		_, err = b.out.Discard(1)
	}
	if err != nil {
		b.Close()
	}
	return err
}

// Close ends the process, if there is one.
func (b *Blobs) Close() {
	if b.cmd != nil {
		kill(b.cmd)
		b.cmd = nil
	}
}
