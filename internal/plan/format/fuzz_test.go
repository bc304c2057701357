package format_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/plan/format/markdown"
)

func FuzzAndOr(f *testing.F) {
	for _, c := range alternativeSpellings {
		f.Add([]byte(alternative(c[0])))
	}
	for _, pattern := range nodeMarks {
		f.Add([]byte(alternative(variant(pattern, 0))))
	}
	fuzz(f, format.AndOr, "andor-", treeLayouts)
}

func FuzzCrashProof(f *testing.F) {
	for _, pattern := range stepMarks {
		f.Add([]byte(steps(variant(pattern, 0) + "\n")))
	}
	fuzz(f, format.CrashProof, "crash-", stepLayouts)
}

func fuzz(f *testing.F, kind plan.FormatName, prefix string, layouts map[string]string) {
	for _, path := range corpus(f) {
		if strings.Contains(path, prefix) {
			f.Add(read(f, path))
		}
	}
	for _, src := range layouts {
		f.Add([]byte(src))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		format.Detect("plan.md", data, true)
		doc := format.Parse(kind, data)
		if !doc.Plan.Valid() {
			return
		}
		doc.Prose()
		if same, err := doc.Rewrite(plan.Changes{}, plan.Stages{}); err != nil || same != doc {
			t.Fatalf("a rewrite with nothing to change changed something: %v", err)
		}
		checkRewrite(t, doc, plan.Changes{}, spelling, func(*plan.Plan) plan.Changes { return plan.Changes{} })
		checkRewrite(t, doc, engine.Settle(doc.Plan), both, engine.Settle)
		if step := engine.Next(doc.Plan); step.Node != nil {
			if next, _, err := engine.Apply(doc.Plan, engine.Mark{ID: step.Node.ID, Outcome: engine.Fail, Reason: "why"}); err == nil {
				checkRewrite(t, doc, next, both, engine.Settle)
			}
			for _, outcome := range outcomes {
				if next, _, err := engine.Apply(doc.Plan, engine.Mark{ID: step.Node.ID, Outcome: outcome, Reason: "why"}); err == nil {
					checkMarkWithoutSpelling(t, doc, next)
				}
			}
		}
	})
}

// checkMarkWithoutSpelling holds a mark that respells nothing to the rules of checkRewrite. It must also work
// wherever it would with respelling, and change only the markers of the nodes whose state changes.
func checkMarkWithoutSpelling(t *testing.T, doc *format.Document, changes plan.Changes) {
	t.Helper()
	checkRewrite(t, doc, changes, keepSpelling, engine.Settle)
	after, err := doc.Rewrite(changes, keepSpelling)
	canonical, canonicalErr := doc.Rewrite(changes, spelling)
	if err != nil && canonicalErr == nil {
		t.Fatalf("the mark works only with respelling: %v\n%+v", err, changes)
	}
	if err != nil || canonicalErr != nil || !utf8.Valid(doc.Data) { // damaged bytes may decode either way
		return
	}
	old, marked, respelled := nodeLines(doc), nodeLines(after), nodeLines(canonical)
	for i, was := range old {
		now := marked[i]
		sameState := doc.Plan.Nodes[i].State == after.Plan.Nodes[i].State
		onlyMarkers := slices.Equal(wordsBesideMarkers(was.Body), wordsBesideMarkers(now.Body))
		fellBack := now.Body == respelled[i].Body
		if was.Prefix() != now.Prefix() || sameState && was.Text != now.Text || !onlyMarkers && !fellBack {
			t.Fatalf("%q became %q", was.Text, now.Text)
		}
	}
}

// nodeLines returns each node's line, or an empty one for the root of a list.
func nodeLines(doc *format.Document) []markdown.Line {
	all := linesOf(doc)
	lines := make([]markdown.Line, len(doc.Plan.Nodes))
	for i, n := range doc.Plan.Nodes {
		if n.Line > 0 {
			lines[i] = markdown.Scan(all[n.Line-1], 0, 1)[0]
		}
	}
	return lines
}

// wordsBesideMarkers returns the words of a line, less any that may be part of a status.
func wordsBesideMarkers(line string) []string {
	parts := []string{"in", "progress", "not", "needed", "to", "do", "on", "hold", "n", "a", "status"}
	words := strings.FieldsFunc(line, func(r rune) bool { return !markdown.IsWord(r) })
	return slices.DeleteFunc(words, func(word string) bool {
		_, isStatus := plan.Marker(word)
		return isStatus || slices.Contains(parts, strings.ToLower(word))
	})
}

// checkRewrite accepts a refusal, which changes nothing. Otherwise the result
// must keep the meaning, be a fixed point, and keep every line of prose.
func checkRewrite(t *testing.T, doc *format.Document, changes plan.Changes, stages plan.Stages, settle func(*plan.Plan) plan.Changes) {
	t.Helper()
	next := doc.Plan.With(changes)
	after, err := doc.Rewrite(changes, stages)
	if fault.Is(err, fault.InvalidPlan) {
		return
	}
	if line, differs := format.Differ(next, format.Parse(next.Format.Name, after.Data).Plan); differs {
		t.Fatalf("the meaning changed at line %d:\n%q", line, after.Data)
	}
	reread := format.Parse(next.Format.Name, after.Data)
	if again, err := reread.Rewrite(settle(reread.Plan), stages); err != nil || again != reread {
		t.Fatalf("not idempotent (%v):\n%q", err, after.Data)
	}
	rest := proseOf(after)
	for _, line := range proseOf(doc) {
		at := slices.Index(rest, line)
		if at < 0 {
			t.Fatalf("the line %q was changed:\n%q", line, after.Data)
		}
		rest = rest[at+1:]
	}
}

// proseOf returns the lines that no rewrite has a reason to edit. Only their margin may move.
func proseOf(doc *format.Document) []string {
	src, _, _ := text.Decode(doc.Data)
	ours := map[int]bool{}
	for _, n := range doc.Plan.Nodes {
		ours[n.Line] = true
	}
	for _, d := range doc.Plan.Diagnostics {
		ours[d.Line] = ours[d.Line] || d.Code == plan.SingleChildOr
	}
	if len(doc.Plan.Diagnostics) == plan.MaxDiagnostics {
		return nil
	}
	keys := []string{"status", "reason", "cleanup", "checkpoint", "total", "current", "completed", "done", "progress", "blocked", "skipped", "next"}
	var prose []string
	valueFollows := false // YAML lets a key's value stand on a later line
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(src), "\n") {
		squeezed := strings.ReplaceAll(markdown.Fold(line), "-", "")
		isKey := slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(squeezed, key) })
		isValue := valueFollows
		if content, _, _ := strings.Cut(squeezed, "#"); content != "" {
			valueFollows = isKey && strings.HasSuffix(content, ":") && doc.Plan.Format.Name == format.CrashProof
		}
		if !ours[i+1] && !isKey && !isValue {
			// Damaged bytes may decode either way once the rest of the file has changed.
			line = strings.Join(strings.FieldsFunc(line, func(r rune) bool { return r >= utf8.RuneSelf }), "")
			prose = append(prose, strings.TrimLeft(line, " \t\v\f|"))
		}
	}
	return prose
}
