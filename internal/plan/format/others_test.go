package format_test

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// otherSample is a row of testdata/others/INDEX.tsv. The samples are model-written and model-labelled.
type otherSample struct {
	dir, format, reading string
	place                format.Location
	src                  string
}

// usersReading holds the ambiguous samples in which we follow the tool's user rather than the index's columns.
var usersReading = map[string]string{
	"speckit-open":       "4/9 next 23", // T003 says that it is skipped
	"kiro-flat":          "3/6 next 0",  // numbers nest, and only an optional task is open
	"openspec-monorepo":  "3/8 next 5",  // 2.2.1 is under 2.2
	"superpowers-ledger": "2/4 next 18", // the ledger settles task 1, and the review is no work
}

func otherSamples(t testing.TB) (samples []otherSample) {
	t.Helper()
	read := func(parts ...string) []byte {
		data, err := os.ReadFile(filepath.Join("testdata/others", filepath.Join(parts...)))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	for _, row := range strings.Split(strings.TrimSpace(string(read("INDEX.tsv"))), "\n")[1:] {
		c := strings.Split(row, "\t")
		s := otherSample{dir: c[0], format: c[2], place: format.Location{Path: c[1]}, src: string(read(c[0], c[1]))}
		s.reading = cmp.Or(usersReading[s.dir], fmt.Sprintf("%s/%s next %s", c[3], c[4], c[5]))
		if s.dir == "superpowers-ledger" {
			s.place.Companion = read(s.dir, format.CompanionOf("superpowers", s.place.Path))
		}
		samples = append(samples, s)
	}
	return samples
}

func countAndNext(p *plan.Plan) string {
	next := 0
	if n := p.Current(); n != nil {
		next = n.Line
	}
	return fmt.Sprintf("%d/%d next %d", p.Progress().Done, p.Progress().Total, next)
}

// waysToSave returns src as different editors and people would have saved it.
func waysToSave(src string) map[string]string {
	lf := strings.ReplaceAll(src, "\r\n", "\n")
	bullets := regexp.MustCompile(`(?m)^( *)- \[`)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(src)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return map[string]string{
		"as it is":         src,
		"CRLF":             strings.ReplaceAll(lf, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(lf, "\n", "\r"),
		"BOM":              "\ufeff" + src,
		"UTF-16":           string(wide),
		"no final newline": strings.TrimRight(src, "\r\n"),
		"trailing spaces":  strings.ReplaceAll(lf, "\n", "  \n"),
		"stars":            bullets.ReplaceAllString(src, "$1* ["),
		"pluses":           bullets.ReplaceAllString(src, "$1+ ["),
		"numbers":          bullets.ReplaceAllString(src, "${1}1. ["),
		"tabs": regexp.MustCompile(`(?m)^(  )+`).ReplaceAllStringFunc(src, func(indent string) string {
			return strings.Repeat("\t", len(indent)/2)
		}),
	}
}

func TestOthersSamplesReadAsIndexed(t *testing.T) {
	for _, s := range otherSamples(t) {
		for way, src := range waysToSave(s.src) {
			t.Run(s.dir+"/"+way, func(t *testing.T) {
				_, found := format.Detect(s.place.Path, []byte(src), false)
				name, isPlan := format.Detect(s.place.Path, []byte(src), true)
				if isPlan == (s.format == "decoy") || found != (isPlan && s.format != "execplan") {
					t.Fatalf("found: %v; a plan when named: %v", found, isPlan)
				}
				if !isPlan {
					return
				}
				want := cmp.Or(map[string]string{"ralph": "checklist", "execplan": "checklist"}[s.format], s.format)
				p := format.ParseAt(name, []byte(src), s.place).Plan
				if string(name) != want || countAndNext(p) != s.reading {
					t.Errorf("read as %s %s, want %s %s: %v", name, countAndNext(p), want, s.reading, p.Diagnostics)
				}
				if hasSteps := len(p.Nodes) > 0; p.Valid() != hasSteps || p.Status.Open() != (!hasSteps || p.Current() != nil) {
					t.Errorf("status %s with %v", p.Status, p.Diagnostics)
				}
			})
		}
	}
}

func TestOthersFoldersHoldTheSamples(t *testing.T) {
	for _, s := range otherSamples(t) {
		folder := path.Dir(s.place.Path)
		searched := folder == "." || slices.ContainsFunc(format.OthersFolders(), func(pattern string) bool {
			matches, _ := path.Match(pattern, folder)
			inPackage, _ := path.Match("*/*/"+pattern, folder)
			return matches || inPackage
		})
		want := s.format != "decoy" && s.format != "execplan"
		if got := searched && format.InOthersPlace(s.place.Path); got != want {
			t.Errorf("%s is looked at: %v", s.place.Path, got)
		}
	}
}
