package patch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"planwatchd/internal/work/change"
	"planwatchd/internal/work/git"
)

const (
	// maxText is the size of the largest patch.
	maxText = 4 << 20
	// maxBatch is about how much content git is given at once, which bounds memory and temporary files.
	maxBatch = 32 << 20
)

// ErrNoGit means that no working git is installed.
var ErrNoGit = errors.New("a patch needs git, and no working git was found")

// Write makes the patch of changes to the project at root. Each file is in it whole, or is named as left out.
func Write(ctx context.Context, root string, changes change.Set) (Patch, error) {
	p := Patch{LeftOut: []Omission{}, Shared: []string{}}
	sha256 := git.Repo{Dir: root}.UsesSHA256(ctx) // git applies a binary patch only if its ids are right
	var text strings.Builder
	for rest := changes.Files; len(rest) > 0; {
		var b batch
		for len(rest) > 0 && b.before.Len()+b.after.Len() < maxBatch {
			if err := b.add(rest[0]); err != nil {
				p.LeftOut = append(p.LeftOut, Omission{rest[0].Path, err.Error()})
			}
			rest = rest[1:]
		}
		byPath, err := b.diff(ctx, sha256)
		if err != nil && !git.Installed(ctx) {
			return Patch{}, ErrNoGit
		} else if err != nil {
			return Patch{}, fmt.Errorf("asking git for the patch: %w", err)
		}
		for _, f := range b.files {
			switch section := byPath[f.Path]; {
			case section == "" || !isText(section):
				p.LeftOut = append(p.LeftOut, Omission{f.Path, "git wrote no usable patch for it"})
			case text.Len()+len(section) > maxText:
				p.LeftOut = append(p.LeftOut, Omission{f.Path, fmt.Sprintf("a patch holds %d MiB", maxText>>20)})
			default:
				text.WriteString(section)
				if f.Shared {
					p.Shared = append(p.Shared, f.Path)
				}
			}
		}
	}
	p.Text = text.String()
	return p, nil
}

// A batch is some files, with their two versions as commands for `git fast-import`.
type batch struct {
	files         []change.File
	before, after bytes.Buffer
}

func (b *batch) add(f change.File) error {
	if strings.Contains("/"+strings.ToLower(f.Path)+"/", "/.git/") {
		return errors.New("git refuses its name")
	}
	var before, after string
	if !f.SameContent {
		var errBefore, errAfter error
		before, errBefore = f.Before.Read()
		after, errAfter = f.After.Read()
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return err
		}
	}
	b.files = append(b.files, f)
	writeFile(&b.before, f.Path, f.Before.Kind, before)
	writeFile(&b.after, f.Path, f.After.Kind, after)
	return nil
}

func writeFile(commit *bytes.Buffer, path string, kind change.Kind, content string) {
	if kind != change.Absent {
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path)
		fmt.Fprintf(commit, "M %s inline \"%s\"\ndata %d\n%s\n", kind, escaped, len(content), content)
	}
}

// diff commits both versions to a temporary repository, and returns each path's part of the difference.
func (b *batch) diff(ctx context.Context, sha256 bool) (map[string]string, error) {
	repo, err := git.NewScratch("", "planwatchd-patch-", sha256)
	if err != nil {
		return nil, err
	}
	defer repo.Remove()
	const commit = "commit refs/heads/%s\ncommitter planwatchd <> 0 +0000\ndata 0\n%s\n"
	input := fmt.Appendf(nil, commit+commit, "before", b.before.Bytes(), "after", b.after.Bytes())
	_, err = repo.Run(ctx, bytes.NewReader(input), "-c", "core.ignoreCase=false", "-c", "core.protectNTFS=false",
		"-c", "pack.compression=0", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--depth=0")
	if err != nil {
		return nil, err
	}
	diff := []string{
		"-c", "core.quotePath=true",
		"diff-tree", "-r", "--binary", "--full-index", "--no-renames", "before", "after", "--",
	}
	text, err := repo.Run(ctx, nil, diff...)
	byPath := maps.Collect(sections(text))
	if err != nil || isText(text) {
		return byPath, err
	}
	// Git takes any encoding for text, but a patch is stored as JSON. Ask again for those files as binary.
	binary, err := repo.Run(ctx, nil, append([]string{"-c", "diff.default.binary=true"}, diff...)...)
	for path, section := range sections(binary) {
		if !isText(byPath[path]) {
			byPath[path] = section
		}
	}
	return byPath, err
}

func isText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}
