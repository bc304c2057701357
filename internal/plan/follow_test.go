package plan_test

import (
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// tree reads nodes written one after another, with ">" for each level below the root.
func tree(t *testing.T, nodes string) *plan.Plan {
	t.Helper()
	src := "Status: in_progress\n- AND: root\n"
	for node := range strings.SplitSeq(nodes, "; ") {
		label := strings.TrimLeft(node, ">")
		indent := strings.Repeat("  ", 1+len(node)-len(label))
		label, command, hasCommand := strings.Cut(label, " = ")
		if !strings.HasPrefix(label, "AND:") {
			label = "ACTION: " + label
		}
		src += indent + "- " + label + "\n"
		if hasCommand {
			src += indent + "  - Run: `" + command + "`\n"
		}
	}
	p := format.Parse(format.AndOr, []byte(src)).Plan
	if !p.Valid() {
		t.Fatalf("%+v\n%s", p.Diagnostics, src)
	}
	return p
}

func TestFollow(t *testing.T) {
	for name, c := range map[string]struct{ was, now, want string }{
		"unchanged":                   {"a; b", "a; b", "1.1 1.2"},
		"a node added before":         {"a; b", "new; a; b", "1.2 1.3"},
		"a node removed":              {"a; b", "b", "- 1.1"},
		"swapped":                     {"a; b", "b; a", "1.2 1.1"},
		"label reworded and moved":    {"a = make; b", "b; new; build = make", "1.3 1.1"},
		"command mended":              {"a = maek; b", "new; a = make; b", "1.2 1.3"},
		"prose reworded in its place": {"a; b; c", "new; a; bee; c", "1.2 1.3 1.4"},
		"reworded beside a new node":  {"a; b", "a; new; bee", "1.1 -"},
		"group reworded":              {"AND: g; >a; b", "AND: group; >a; b", "1.1 1.1.1 1.2"},
		"twins in different groups":   {"AND: g; >x; AND: h; >x", "AND: h; >x", "- - 1.1 1.1.1"},
		"twins keep their order":      {"x; x", "new; x; x", "1.2 1.3"},
		"a twin added before":         {"x [SUCCESS]; x [IN_PROGRESS]", "x; x [SUCCESS]; x [IN_PROGRESS]", "1.2 1.3"},
		"the running twin moved":      {"x [IN_PROGRESS]; b; x", "b; x; x [IN_PROGRESS]", "1.3 1.1 1.2"},
		"a twin added after":          {"x; x", "x; x; x", "1.1 1.2"},
		"the running twin removed":    {"x [IN_PROGRESS]; x", "x", "- -"},
	} {
		var got []string
		was, now := tree(t, c.was), tree(t, c.now)
		now.Follow(was.Outline())
		for _, old := range was.Nodes[1:] {
			if n := now.Node(old.Key); n == nil {
				got = append(got, "-")
			} else {
				got = append(got, n.ID)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestANodeThatIsCutAndPastedBackHasItsKeyAgain(t *testing.T) {
	first, cut, pasted := tree(t, "a; b; c"), tree(t, "a; c"), tree(t, "new; a; c; b")
	outline := pasted.Follow(cut.Follow(first.Outline()))
	if pasted.Find("1.4").Key != first.Find("1.2").Key || pasted.Find("1.1").Key != 5 || len(outline.Removed) > 0 {
		t.Errorf("got %+v", outline)
	}
	again := tree(t, "new; a; c; b")
	if !again.SetNodeKeys(pasted.KeyRanges()) || again.Node(3).Text != "b" || cut.SetNodeKeys(pasted.KeyRanges()) {
		t.Errorf("the ranges are %+v", pasted.KeyRanges())
	}
}

func TestAPlanWithAnotherIDContinuesOneWhoseActionsAndProgressItHas(t *testing.T) {
	for name, c := range map[string]struct {
		was, now string
		want     bool
	}{
		"untouched":                 {"a; b", "a; b", true},
		"under way":                 {"a [SUCCESS]; b; c", "a [SUCCESS]; b [SUCCESS]; sea; d; e; f", true},
		"other actions":             {"a; b", "x; y", false},
		"one action in common":      {"a [SUCCESS]; b", "a [SUCCESS]; y", false},
		"the same steps anew":       {"a [SUCCESS]; b [SUCCESS]", "a; b", false},
		"the same steps just begun": {"a [SUCCESS]; b [SUCCESS]; c [FAILED]", "a [IN_PROGRESS]; b; c", false},
		"routine steps in common":   {"t [SUCCESS]; l [SUCCESS]; a", "x [SUCCESS]; t [SUCCESS]; l [SUCCESS]; y; z", false},
		"a small part of another":   {"a", "a; x; y", false},
	} {
		if got := tree(t, c.now).Continues(tree(t, c.was).Outline()); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
	for _, nodes := range []string{"a; b", "a [SUCCESS]; b"} {
		regenerated := tree(t, nodes)
		regenerated.Generated = "later"
		if regenerated.Continues(tree(t, nodes).Outline()) {
			t.Errorf("%s: a plan that was generated again continues the first", nodes)
		}
	}
}

func TestANodeThatIsPastedBackRewordedIsKnownByItsCommand(t *testing.T) {
	first, cut, pasted := tree(t, "a; b = make"), tree(t, "a"), tree(t, "a; build = make")
	outline := pasted.Follow(cut.Follow(first.Outline()))
	if pasted.Find("1.2").Key != first.Find("1.2").Key {
		t.Errorf("got %+v", outline)
	}
}
