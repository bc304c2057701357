package plans

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format"
)

// maxSource keeps a document well inside what a model can read beside the project.
const maxSource = 256 << 10

// Source is a document that an agent is to make a plan of.
type Source struct {
	Path, Text string
	// Title is its own, or else its file's name.
	Title string
}

// ReadSource reads a document, which may be outside the project.
func ReadSource(path string) (Source, error) {
	name := text.Escape(path)
	data, _, err := safefile.Read(path, maxSource)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Source{}, fault.New(fault.NotFound, "there is no file %s", name).
			WithHint("give --from the path of a document, from the current folder")
	case errors.Is(err, safefile.ErrNotRegular):
		return Source{}, fault.New(fault.Usage, "%s is not a regular file", name).
			WithHint("save the document to a file, and give --from that")
	case errors.Is(err, safefile.ErrTooLarge):
		return Source{}, fault.New(fault.Usage, "%s is larger than the limit of 256 KiB", name).
			WithHint("split it, and make a plan of each part")
	case err != nil:
		return Source{}, err
	}
	src, _, err := text.Decode(data)
	switch {
	case err != nil || strings.HasPrefix(src, "%PDF-") || strings.ContainsFunc(src, isBinary):
		return Source{}, fault.New(fault.Usage, "%s is not a text file", name).
			WithHint("save or export it as Markdown or plain text, in UTF-8")
	case strings.TrimSpace(src) == "":
		return Source{}, fault.New(fault.Usage, "%s is empty", name).
			WithHint("give --from a document that describes the work")
	}
	src = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(src)
	title := cmp.Or(format.TitleOf(src), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return Source{Path: path, Text: src, Title: title}, nil
}

// isBinary is true of the control characters that not even a pasted log has.
func isBinary(r rune) bool { return r < '\a' || r > '\r' && r < '\x1a' }
