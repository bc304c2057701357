package format_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

var (
	spelling = plan.Stages{Spelling: true}
	both     = plan.Stages{Spelling: true, Consequences: true}
)

type reading struct {
	ID, Status string
	Nodes      []readNode
	Steps      []readStep
}

type readNode struct {
	Type, Text, Status string
	Depth              int
	Score              *float64
}

type readStep struct {
	Number       int
	Text, Status string
}

func readingOf(p *plan.Plan) reading {
	r := reading{Status: string(p.Status)}
	if p.Format.Name == format.CrashProof {
		r.ID = p.ID
		for n := range p.Actions {
			r.Steps = append(r.Steps, readStep{n.Number, n.Text, string(n.State.AsStep())})
		}
		return r
	}
	for _, n := range p.Nodes {
		node := readNode{Type: string(n.Kind), Text: n.Text, Status: string(n.State), Depth: n.Depth}
		if n.Scored {
			node.Score = &n.Score
		}
		r.Nodes = append(r.Nodes, node)
	}
	return r
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(t testing.TB, data []byte) *format.Document {
	t.Helper()
	kind, ok := format.Detect("plan.md", data, true)
	if !ok {
		t.Fatalf("not recognised as a plan:\n%s", data)
	}
	return format.Parse(kind, data)
}

func valid(t testing.TB, data []byte) *format.Document {
	t.Helper()
	doc := parse(t, data)
	if !doc.Plan.Valid() {
		t.Fatalf("refused: %+v\n%s", doc.Plan.Diagnostics, data)
	}
	return doc
}

func normalize(t testing.TB, doc *format.Document) *format.Document {
	t.Helper()
	after, err := doc.Rewrite(engine.Settle(doc.Plan), both)
	if err != nil {
		t.Fatalf("%v\n%s", err, doc.Data)
	}
	return after
}

func corpus(t testing.TB) []string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/corpus/*-*.md")
	if len(paths) < 25 {
		t.Fatalf("found only %d plans", len(paths))
	}
	return paths
}

func utf16Bytes(s string, little bool) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if little {
			data = append(data, byte(unit), byte(unit>>8))
		} else {
			data = append(data, byte(unit>>8), byte(unit))
		}
	}
	return data
}

// savings are the ways in which editors store the same text.
var savings = map[string]func(string) []byte{
	"plain":            func(s string) []byte { return []byte(s) },
	"crlf":             func(s string) []byte { return []byte(strings.ReplaceAll(s, "\n", "\r\n")) },
	"cr":               func(s string) []byte { return []byte(strings.ReplaceAll(s, "\n", "\r")) },
	"bom":              func(s string) []byte { return []byte("\ufeff" + s) },
	"utf-16le":         func(s string) []byte { return utf16Bytes("\ufeff"+strings.ReplaceAll(s, "\n", "\r\n"), true) },
	"utf-16be":         func(s string) []byte { return utf16Bytes("\ufeff"+s, false) },
	"utf-16le, no bom": func(s string) []byte { return utf16Bytes(s, true) },
}

func TestCorpusReadsAsExpectedBeforeAndAfterNormalizing(t *testing.T) {
	for _, path := range corpus(t) {
		var want reading
		if err := json.Unmarshal(read(t, strings.TrimSuffix(path, ".md")+".expect.json"), &want); err != nil {
			t.Fatal(err)
		}
		src := string(read(t, path))
		for name, save := range savings {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				doc := valid(t, save(src))
				after := normalize(t, doc)
				for _, d := range []*format.Document{doc, after} {
					if got := readingOf(d.Plan); !reflect.DeepEqual(got, want) {
						t.Errorf("read as\n%+v, want\n%+v\n%s", got, want, d.Data)
					}
				}
				if again := normalize(t, after); again != after {
					t.Errorf("normalizing twice changed it again:\n%s", again.Data)
				}
				if plain := normalize(t, valid(t, []byte(src))); string(after.Data) != string(save(string(plain.Data))) {
					t.Errorf("the encoding or line ends were not kept:\n%q", after.Data)
				}
			})
		}
	}
}

func TestInvalidCorpusIsRefusedAtTheRightLine(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(string(read(t, "testdata/corpus/invalid/EXPECT.tsv"))), "\n")
	for _, row := range rows[1:] {
		cells := strings.Split(row, "\t")
		got, refused := parse(t, read(t, "testdata/corpus/invalid/"+cells[0])).Plan.Diagnostics.FirstError()
		if !refused || strconv.Itoa(got.Line) != cells[1] || got.Hint.String() == "" {
			t.Errorf("%s: got %+v, want line %s: %s", cells[0], got, cells[1], cells[2])
		}
	}
}

func TestTemplatesAndQuotationsAreNotPlans(t *testing.T) {
	// The guide ends in two boxes of its own, which are a checklist to a user who names it.
	for name, whenNamed := range map[string]plan.FormatName{"how-we-plan.md": "checklist", "plan-template.md": ""} {
		data := read(t, "testdata/corpus/ignored/"+name)
		if kind, ok := format.Detect(name, data, false); ok {
			t.Errorf("%s was taken for a plan of format %s", name, kind)
		}
		if kind, ok := format.Detect(name, data, true); ok != (whenNamed != "") || ok && kind != whenNamed {
			t.Errorf("%s, when named, is a plan: %v, of format %s", name, ok, kind)
		}
	}
}

func TestAPlanThatIsRightIsNotTouched(t *testing.T) {
	for _, name := range []string{"andor-canonical.md", "crash-canonical.md", "andor-brackets-in-commands.md"} {
		doc := valid(t, read(t, "testdata/corpus/"+name))
		if after := normalize(t, doc); after != doc || len(doc.Plan.Diagnostics) > 0 {
			t.Errorf("%s: %+v\n%s", name, doc.Plan.Diagnostics, after.Data)
		}
	}
}
