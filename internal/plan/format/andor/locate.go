package andor

import (
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

var treeWords = []string{"tree", "树", "ツリー"}

// location says which lines of a file are its tree.
type location struct {
	before []markdown.Line
	tree   []markdown.Line // from the root to the end of its section
	after  []markdown.Line
	all    []markdown.Line // the three together
}

// unwrapFence looks inside a file that is one fence from top to bottom, as an
// answer pasted from a chat is.
func unwrapFence(lines []markdown.Line) []markdown.Line {
	if len(lines) == 0 || !lines[0].IsFence() || len(lines) > 1 {
		return lines
	}
	return lines[0].Inside()
}

// locate finds the tree. Where several could be meant it prefers the one under
// a "Tree" heading, then one outside a fence, then the first. Examples, legends
// and logs are never the tree.
func locate(lines []markdown.Line) (loc location, found bool) {
	const unfenced, underTreeHeading = 1, 2
	var section, aside markdown.Section
	// The best candidate so far: its rank, its index, its section, and its lines if it is in a fence.
	best := -1
	bestAt := 0
	bestSection := section
	var fenced []markdown.Line
	for i := range lines {
		l := &lines[i]
		if l.Heading > 0 && !isNode(l) {
			section.PassHeading(l, !isTitle(l) && markdown.Mentions(l.Body, treeWords))
			aside.PassHeading(l, opensNonPlanSection(l))
			continue
		}
		rank := 0
		if l.Block == nil {
			rank += unfenced
		}
		if section.Open() {
			rank += underTreeHeading
		}
		if aside.Open() || rank <= best {
			continue
		}
		var inside []markdown.Line
		if l.IsFence() {
			inside = fromRoot(l.Inside())
		}
		if (inside != nil || isRoot(lines[i:])) && !isCaptionedExample(lines, i) {
			best = rank
			bestAt = i
			bestSection = section
			fenced = inside
		}
	}
	switch {
	case best < 0:
		return location{before: lines, all: lines}, false
	case fenced != nil:
		all := slices.Concat(lines[:bestAt], fenced, lines[bestAt+1:])
		return location{lines[:bestAt], fenced, lines[bestAt+1:], all}, true
	}
	end := bestAt + 1
	for ; end < len(lines); end++ {
		if l := &lines[end]; l.Heading > 0 && l.IsProse() && !isNode(l) {
			bestSection.PassHeading(l, false)
			if !bestSection.Open() || markdown.IsExampleOrLog(l.Body) {
				break
			}
		}
	}
	return location{lines[:bestAt], lines[bestAt:end], lines[end:], lines}, true
}

// opensNonPlanSection reports whether a heading begins an example, a legend or a log. A title may mention anything.
func opensNonPlanSection(heading *markdown.Line) bool {
	return heading.Heading > 1 && !isTitle(heading) && markdown.IsExampleOrLog(heading.Body)
}

// isCaptionedExample reports whether lines[i] is part of a list or fence that a
// line such as "For example:" introduces.
func isCaptionedExample(lines []markdown.Line, i int) bool {
	const longestExample = 50
	for j := i - 1; j >= max(0, i-longestExample); j-- {
		caption := &lines[j]
		if caption.Block != nil || caption.Heading > 0 || caption.Bullet && lines[j+1].AfterBlank {
			return false
		}
		if !caption.Bullet && !isNode(caption) {
			return strings.HasSuffix(strings.TrimRight(caption.Body, " *_"), ":") && markdown.IsExampleOrLog(caption.Body)
		}
	}
	return false
}

// fromRoot returns the lines from the first that can begin a tree, or nil.
func fromRoot(lines []markdown.Line) []markdown.Line {
	for i := range lines {
		if isRoot(lines[i:]) {
			return lines[i:]
		}
	}
	return nil
}

func isNode(l *markdown.Line) bool {
	_, ok := headOf(l)
	return ok
}

func headOf(l *markdown.Line) (head, bool) {
	if !l.IsProse() {
		return head{}, false
	}
	return readHead(l.Body)
}

// isRoot reports whether lines[0] can begin a tree: a node with a status, or
// with a node under it. A legend's "AND: all must succeed" has neither.
func isRoot(lines []markdown.Line) bool {
	h, ok := headOf(&lines[0])
	if !ok {
		return false
	}
	if n := h.read(false); n.state != "" || n.problem != nil {
		return true
	}
	for i := 1; i < min(len(lines), 20) && lines[i].Indent > lines[0].Indent; i++ {
		if isNode(&lines[i]) {
			return true
		}
	}
	return false
}

// isOpenWork reports whether l is unmistakably a node that is still to be done.
func isOpenWork(l *markdown.Line) bool {
	h, ok := headOf(l)
	if !ok {
		return false
	}
	state := h.read(false).state
	return state.Open() || state == "" && h.inCapitals && l.Bullet && l.Indent > 0
}

// checkOutsideTree reports open work outside the tree, which would otherwise be
// archived unfinished.
func checkOutsideTree(ds *plan.Diagnostics, lines []markdown.Line) {
	var aside markdown.Section
	for i := range lines {
		l := &lines[i]
		switch {
		case l.Heading > 0 && !isNode(l):
			aside.PassHeading(l, opensNonPlanSection(l))
		case aside.Open():
		case l.Block != nil:
			ds.CheckHidden(l, isOpenWork)
		case isOpenWork(l) && !isCaptionedExample(lines, i):
			ds.Error(l.Number, plan.HiddenWork, "this node is outside the tree",
				"move it into the tree, or put it in a code fence if it is only an example")
		}
	}
}
