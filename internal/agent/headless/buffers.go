package headless

import (
	"bytes"
	"strings"
)

// tail keeps the end of a stream.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) add(p []byte) {
	const room = maxAnswerBytes + cutMargin
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*room {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-room:]...)
		t.cut = true
	}
}

func (t *tail) set(s string) {
	*t = tail{}
	t.add([]byte(s))
}

func (t *tail) text(redact func(string) string) string {
	s := redact(string(t.kept))
	start := max(0, len(s)-maxAnswerBytes)
	if t.cut {
		start = max(start, min(cutMargin, len(s)/2))
	}
	return strings.ToValidUTF8(s[start:], "")
}

// lines splits a stream into lines, and skips any that is longer than maxEventBytes.
type lines struct {
	partial []byte
	tooLong bool
}

func (l *lines) add(p []byte, each func(line []byte)) {
	for piece := range bytes.Lines(p) {
		l.tooLong = l.tooLong || len(l.partial)+len(piece) > maxEventBytes
		if !l.tooLong {
			l.partial = append(l.partial, piece...)
		}
		if piece[len(piece)-1] != '\n' {
			return
		}
		if line := bytes.TrimSpace(l.partial); !l.tooLong && len(line) > 0 {
			each(line)
		}
		l.partial = l.partial[:0]
		l.tooLong = false
	}
}
