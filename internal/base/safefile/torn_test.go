package safefile

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTorn(t *testing.T) {
	text := func(first, last string) string {
		return string(plan(first)) + "  - ACTION: last [" + last + "]\n"
	}
	old := text("PENDING", "PENDING")
	longer, shorter, level := text("IN_PROGRESS", "SUCCESS"), text("FAILED", "FAILED"), text("SUCCESS", "SUCCESS")
	const wide = "\xff\xfea\x00\n\x00"

	for _, tc := range []struct {
		name               string
		current, old, next string
		want               bool
	}{
		{"not truncated", shorter + "\n\n", old, shorter, true},
		{"not truncated, UTF-16LE", wide + "\n\x00", wide + "b\x00", wide, true},
		{"not truncated, UTF-16BE", "\xfe\xff\x00a\x00\n", "\xfe\xff\x00b\x00c", "\xfe\xff\x00a", true},
		{"first page only", longer[:page] + old[page:], old, longer, true},
		{"all but the first page", old[:page] + longer[page:], old, longer, true},
		{"pages without the size", longer[:len(old)], old, longer, true},
		{"size without the pages", old + "\x00\x00\x00\x00", old, longer, true},
		{"cut while growing", longer[:page], "short\n", longer, true},

		{"old", old, old, longer, false},
		{"next", longer, old, longer, false},
		{"empty", "", old, longer, false},
		{"a page of old", old[:page], old, longer, false},
		{"a page of next", longer[:page], old, longer, false},
		{"old cut to the new size", old[:len(shorter)], old, shorter, false},
		{"cut inside a page", longer[:100] + old[100:], old, longer, false},
		{"later line undone", text("IN_PROGRESS", "PENDING"), old, longer, false},
		{"later line undone, same as a cut", text("SUCCESS", "PENDING"), old, level, false},
		{"earlier line undone, same as a cut", text("PENDING", "SUCCESS"), old, level, false},
		{"added line removed", "a [SUCCESS]\n", "a [PENDING]\n", "a [SUCCESS]\nReason: x\n", false},
		{"last newline dropped", "a [PENDING]", "a [FAILED]\n", "a [PENDING]\n", false},
		{"blank line added", shorter + "\n", old, shorter, false},
		{"line added", longer + "note\n", old, longer, false},
	} {
		if got := Torn([]byte(tc.current), []byte(tc.old), []byte(tc.next)); got != tc.want {
			t.Errorf("%s: Torn = %v", tc.name, got)
		}
	}
}

// A cut that changes the length of a label must be recognised, and no choice
// of whole lines may be.
func TestTornTellsCutsFromUndoneLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var old, next, undone []byte
		status := rapid.SampledFrom([]string{"PENDING", "SUCCESS", "FAILED", "IN_PROGRESS"})
		for i := range rapid.IntRange(1, 26).Draw(t, "lines") {
			label := strings.Repeat(string(rune('a'+i)), 700)
			versions := []string{label + status.Draw(t, "old") + "\n", label + status.Draw(t, "next") + "\n"}
			old, next = append(old, versions[0]...), append(next, versions[1]...)
			undone = append(undone, rapid.SampledFrom(versions).Draw(t, "undone")...)
		}
		if Torn(undone, old, next) {
			t.Fatal("an edit was taken for a torn write")
		}
		written := padded(next, len(old))
		for cut := page; cut < min(len(old), len(next)); cut += page {
			current := slices.Concat(written[:cut], old[cut:])
			inLabels := written[cut-1] >= 'a' && written[cut] >= 'a' && old[cut-1] >= 'a' && old[cut] >= 'a'
			moved := bytes.LastIndexByte(written[:cut], '\n') != bytes.LastIndexByte(old[:cut], '\n')
			if moved && inLabels && !Torn(current, old, next) {
				t.Fatalf("a cut at %d was not recognised", cut)
			}
		}
	})
}
