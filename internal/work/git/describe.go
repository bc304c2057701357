package git

import (
	"cmp"
	"context"
	"crypto/sha1"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"planwatchd/internal/base/safefile"
)

// WorkTreeTop returns the top of the work tree that holds the folder, or "" outside one.
func (r Repo) WorkTreeTop() string {
	_, top := r.locate()
	return top
}

// Description is what it takes to copy a work tree, and to borrow its history.
type Description struct {
	Head     Head
	Format   ObjectFormat
	Index    Index
	Excludes Excludes
	// ObjectsDir is the repository's folder of objects, and Shallow the text of its list of cut-off commits.
	ObjectsDir, Shallow string
	// Blobs maps the paths of the head commit to their ids. Trees lists the ids of its trees, the top one first.
	Blobs map[string]string
	Trees []string

	indexStamp string // of the file that Index was read from, or ""
}

// Describe reads the repository whose work tree has the folder as its top.
// The result shares the Blobs and Trees of earlier if that has the same head commit, and likewise its Index.
func (r Repo) Describe(ctx context.Context, earlier Description) (Description, error) {
	var d Description
	var indexErr, excludesErr error
	var others sync.WaitGroup
	dir, _ := r.locate()
	d.indexStamp = indexStamp(dir)
	d.Index = earlier.Index
	if d.indexStamp == "" || d.indexStamp != earlier.indexStamp {
		others.Go(func() { d.Index, indexErr = r.Index(ctx) })
	}
	others.Go(func() { d.Excludes, excludesErr = r.Excludes(ctx, true) })
	err := r.describeHead(ctx, &d, earlier)
	others.Wait()

	if common, _, err := safefile.ReadHead(filepath.Join(dir, "commondir"), 4096); err == nil {
		dir = resolve(dir, strings.TrimSpace(string(common)))
	}
	d.ObjectsDir = resolve(dir, "objects")
	shallow, _, _ := safefile.Read(resolve(dir, "shallow"), 64<<20) // most repositories have none
	d.Shallow = string(shallow)
	return d, cmp.Or(err, indexErr, excludesErr)
}

// indexStamp tells one content of the index in a git folder from another, by the checksum that ends it.
// It is "" if there is no index, or git is set to leave that checksum out.
func indexStamp(dir string) string {
	file, err := os.OpenFile(filepath.Join(dir, "index"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	var sum [sha1.Size]byte
	if _, err := file.Seek(-sha1.Size, io.SeekEnd); err != nil {
		return ""
	}
	if _, err := io.ReadFull(file, sum[:]); err != nil || sum == [sha1.Size]byte{} {
		return ""
	}
	return string(sum[:])
}

// isStillAt reports whether HEAD is a branch whose own file names a commit. Only git can tell in any other case.
func (r Repo) isStillAt(head Head) bool {
	dir, _ := r.locate()
	if head.Commit == "" || head.Branch == "" || branchInFile(dir) != head.Branch {
		return false
	}
	ref, _, _ := safefile.ReadHead(filepath.Join(dir, "refs/heads", head.Branch), 512)
	return string(ref) == head.Commit+"\n"
}

func (r Repo) describeHead(ctx context.Context, d *Description, earlier Description) (err error) {
	d.Head = earlier.Head
	if !r.isStillAt(d.Head) {
		d.Head, err = r.Head(ctx)
	}
	if err != nil {
		return err
	}
	if d.Head.Commit == "" {
		d.Format.SHA256 = r.UsesSHA256(ctx)
		return nil
	}
	d.Format.SHA256 = len(d.Head.Commit) == 64
	if d.Head.Commit == earlier.Head.Commit {
		d.Blobs = earlier.Blobs
		d.Trees = earlier.Trees
		return nil
	}
	top, err := r.lookUp(ctx, "--no-replace-objects", "rev-parse", d.Head.Commit+"^{tree}")
	if err != nil {
		return err
	}
	out, err := r.run(ctx, nil, "--no-replace-objects", "ls-tree", "-r", "-t", "-z", top)
	d.Trees = []string{top}
	d.Blobs = make(map[string]string, strings.Count(out, "\x00"))
	for line := range strings.SplitSeq(out, "\x00") {
		object, path, _ := strings.Cut(line, "\t")
		if _, id, ok := strings.Cut(object, " blob "); ok {
			d.Blobs[path] = id
		} else if _, id, ok := strings.Cut(object, " tree "); ok {
			d.Trees = append(d.Trees, id)
		}
	}
	return err
}
