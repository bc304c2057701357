package change

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // git names its objects by it
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// MaxPatch is the size of the largest patch.
const MaxPatch = 4 << 20

// Patch is a Set in git's format. It is stored.
type Patch struct {
	// Text is valid UTF-8, since any other content goes in as binary.
	Text string `json:"patch"`
	// LeftOut has the changed files that Text lacks.
	LeftOut []Omission `json:"left_out"`
	// Shared has the files in Text that hold someone else's edits too, or may.
	Shared []string `json:"shared"`
}

// Omission is a file that a patch leaves out.
type Omission struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Patch writes the changes for `git apply`. Each file is in it whole, or is named as left out.
func (s Set) Patch() Patch {
	p := Patch{LeftOut: []Omission{}, Shared: []string{}}
	for _, folder := range s.Unseen {
		p.LeftOut = append(p.LeftOut, Omission{folder, "the folder could not be read"})
	}
	var text strings.Builder
	for _, f := range s.Files {
		section, err := s.section(f)
		switch {
		case err != nil:
			p.LeftOut = append(p.LeftOut, Omission{f.Path, err.Error()})
		case text.Len()+len(section) > MaxPatch:
			p.LeftOut = append(p.LeftOut, Omission{f.Path, fmt.Sprintf("a patch holds %d MiB", MaxPatch>>20)})
		default:
			text.WriteString(section)
			if f.Shared {
				p.Shared = append(p.Shared, f.Path)
			}
		}
	}
	p.Text = text.String()
	return p
}

// Within returns the patch with as many whole files as fit in limit bytes. It names the others, with why.
func (p Patch) Within(limit int, why string) Patch {
	var text strings.Builder
	p.LeftOut = slices.Clone(p.LeftOut)
	for rest := p.Text; rest != ""; {
		heading, _, _ := strings.Cut(rest, "\n")
		end := 0
		for strings.HasPrefix(rest[end:], heading+"\n") { // a link that became a file has two sections
			if next := strings.Index(rest[end:], "\n"+sectionStart); next >= 0 {
				end += next + 1
			} else {
				end = len(rest)
			}
		}
		if text.Len()+end <= limit {
			text.WriteString(rest[:end])
		} else {
			p.LeftOut = append(p.LeftOut, Omission{pathIn(heading), why})
		}
		rest = rest[end:]
	}
	p.Text = text.String()
	return p
}

// side is a Version that has been read.
type side struct {
	kind    Kind
	content string
}

func (s Set) section(f File) (string, error) {
	before := side{kind: f.Before.Kind}
	after := side{kind: f.After.Kind}
	if !f.SameContent {
		var errBefore, errAfter error
		before.content, errBefore = f.Before.Read()
		after.content, errAfter = f.After.Read()
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return "", err
		}
	}
	if before.kind != Absent && after.kind != Absent && (before.kind == Link) != (after.kind == Link) {
		return s.diff(f.Path, before, side{}) + s.diff(f.Path, side{}, after), nil
	}
	return s.diff(f.Path, before, after), nil
}

const sectionStart = "diff --git "

func (s Set) diff(path string, before, after side) string {
	oldName := quote("a/" + path)
	newName := quote("b/" + path)
	head := sectionStart + oldName + " " + newName + "\n"
	index := "index " + s.objectName(before) + ".." + s.objectName(after)
	switch {
	case before.kind == Absent:
		head += "new file mode " + string(after.kind) + "\n"
		oldName = "/dev/null"
	case after.kind == Absent:
		head += "deleted file mode " + string(before.kind) + "\n"
		newName = "/dev/null"
	case before.kind != after.kind:
		head += "old mode " + string(before.kind) + "\nnew mode " + string(after.kind) + "\n"
		if before.content == after.content {
			return head
		}
	default:
		index += " " + string(after.kind)
	}
	head += index + "\n"
	if isText(before.content) && isText(after.content) {
		return head + udiff.Unified(oldName, newName, before.content, after.content)
	}
	return head + "GIT binary patch\n" + literal(after.content) + literal(before.content) // the second is for -R
}

func isText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}

// objectName is git's id for a file's content. Without it, git applies no binary patch.
func (s Set) objectName(v side) string {
	hash := sha1.New() //nolint:gosec // git names its objects by it
	if s.SHA256 {
		hash = sha256.New()
	}
	if v.kind == Absent {
		return strings.Repeat("00", hash.Size())
	}
	fmt.Fprintf(hash, "blob %d\x00%s", len(v.content), v.content)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// literal is a hunk of a binary patch: the content deflated, in lines of git's base 85 that begin with their length.
func literal(content string) string {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write([]byte(content)) // a buffer takes everything
	_ = w.Close()
	hunk := fmt.Appendf(nil, "literal %d\n", len(content))
	for line := range slices.Chunk(deflated.Bytes(), len(lengths)) {
		hunk = append(hunk, lengths[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			value := binary.BigEndian.Uint32(padded[:])
			for weight := uint32(85 * 85 * 85 * 85); weight > 0; weight /= 85 {
				hunk = append(hunk, digits[value/weight%85])
			}
		}
		hunk = append(hunk, '\n')
	}
	return string(hunk) + "\n"
}
