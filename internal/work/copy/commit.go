package workcopy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/work/git"
)

// A commitBuilder makes the commit of a step's starting files, and finds which of its objects have to be written.
type commitBuilder struct {
	format     git.ObjectFormat
	forwards   rewriter
	user       git.Description
	alternates string
	have       map[string]bool
	missing    []object
}

// newCommitBuilder counts only on objects of a head commit. Git may prune others, such as a blob that is only staged.
func newCommitBuilder(s *scan, m *manifest) *commitBuilder {
	b := &commitBuilder{format: m.Format, forwards: m.Paths.forwards(), user: s.repos[""]}
	b.have = make(map[string]bool, len(m.Entries))
	for _, top := range slices.Sorted(maps.Keys(s.repos)) {
		repo := s.repos[top]
		if repo.ObjectsDir == "" || repo.Format != m.Format {
			continue
		}
		b.alternates += quoteAlternate(repo.ObjectsDir) + "\n"
		for _, id := range repo.Blobs {
			b.have[id] = true
		}
		for _, id := range repo.Trees {
			b.have[id] = true
		}
	}
	for _, p := range m.Packs {
		for _, id := range p.Objects {
			b.have[id] = true
		}
	}
	return b
}

func quoteAlternate(path string) string {
	if !strings.Contains(path, "\n") {
		return path
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

func (b *commitBuilder) need(o object) {
	if !b.have[o.id] {
		b.have[o.id] = true
		b.missing = append(b.missing, o)
	}
}

func (b *commitBuilder) stage(entries []*entry) []git.StagedFile {
	staged := make([]git.StagedFile, 0, len(entries))
	for _, e := range entries {
		if !isStaged(e) {
			continue
		}
		s := e.CopyStamp
		file := git.StagedFile{
			Path: e.Path, Mode: 0o100644, ID: e.blobInCopy(), Inode: s.Inode, Size: s.Size, MTime: s.MTime, CTime: s.CTime,
		}
		blob := object{kind: git.BlobObject, id: file.ID, file: e.Path}
		if e.isLink() {
			file.Mode = 0o120000
			blob.file = ""
			blob.data = []byte(b.forwards.target(e.Target))
		} else if e.Status.Mode&0o100 != 0 {
			file.Mode = 0o100755
		}
		b.need(blob)
		staged = append(staged, file)
	}
	return staged
}

// commit returns the user's own commit if that has just these files, and else one on top of it.
func (b *commitBuilder) commit(staged []git.StagedFile) string {
	tree := b.format.EncodeTrees(staged, func(id string, data []byte) {
		b.need(object{kind: git.TreeObject, id: id, data: data})
	})
	data := []byte("tree " + tree + "\n")
	if parent := b.user.Head.Commit; parent != "" {
		if tree == b.user.Trees[0] {
			return parent
		}
		data = append(data, "parent "+parent+"\n"...)
	}
	const rest = "author %s\ncommitter %[1]s\n\nThe files as this step began\n"
	data = fmt.Appendf(data, rest, fmt.Sprintf("planwatchd <planwatchd@localhost> %d +0000", time.Now().Unix()))
	id := b.format.ID(git.CommitObject, data)
	b.need(object{kind: git.CommitObject, id: id, data: data})
	return id
}
