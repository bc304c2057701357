package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"planwatchd/internal/plan"
)

// A script is what one command of an action will do.
type script uint8

const (
	absent script = iota
	passes
	fails
)

// A node is part of a generated plan.
type node struct {
	id       string
	kind     plan.Kind
	score    int // in tenths; 0 outside an OR
	children []*node

	run, verify, rollback script
	restore               string // its Restore line, or ""
	delay                 string // shell code that keeps each command busy for a moment
}

func (n *node) succeeds() bool { return n.run == passes && n.verify != fails }

// delays make kills land inside commands. The last has a child that would
// outlive its killed shell, for planwatchd to find and end.
var delays = []string{"", "", "sleep 0.003; ", "sleep 0.01; ", "sleep 60 & sleep 0.005; kill $!; "}

const maxDepth = 5

func generate(r *rand.Rand) *node {
	root := &node{id: "1", kind: plan.And}
	root.addChildren(r, 1, 4+r.IntN(4))
	return root
}

// addChildren gives a group its children. ANDs and ORs alternate.
func (n *node) addChildren(r *rand.Rand, depth, children int) {
	for i := range children {
		c := &node{id: fmt.Sprint(n.id, ".", i+1), kind: plan.Action}
		n.children = append(n.children, c)
		if n.kind == plan.Or {
			c.score = 1 + r.IntN(9)
		}
		if r.IntN(maxDepth+1) <= depth || depth+1 == maxDepth {
			c.chooseScripts(r, depth > 1)
			continue
		}
		c.kind = plan.Or
		if n.kind == plan.Or {
			c.kind = plan.And
		}
		c.addChildren(r, depth+1, 2+r.IntN(3))
	}
}

// chooseScripts decides what an action's commands will do. Failures that end the
// whole plan are rare, so that most plans get as far as the archive.
func (n *node) chooseScripts(r *rand.Rand, inAlternative bool) {
	draw := func(percentAbsent, percentFailing int) script {
		switch {
		case r.IntN(100) < percentAbsent:
			return absent
		case r.IntN(100) < percentFailing:
			return fails
		}
		return passes
	}
	n.run = draw(0, 2)
	n.verify = draw(60, 2)
	n.delay = delays[r.IntN(len(delays))]
	if inAlternative {
		n.run = draw(0, 20)
		n.verify = draw(60, 20)
		n.rollback = draw(20, 2)
	}
	// It then has no Rollback command, so that a restore which was cut off can be asked for again.
	if inAlternative && r.IntN(2) == 0 {
		n.restore = []string{plan.WholeTree, "work"}[r.IntN(2)]
		n.rollback = absent
	}
}

// walk yields n and its descendants, parents first.
func (n *node) walk(yield func(*node) bool) { n.visit(yield) }

func (n *node) visit(yield func(*node) bool) bool {
	more := yield(n)
	for _, c := range n.children {
		more = more && c.visit(yield)
	}
	return more
}

func (n *node) find(id string) *node {
	for c := range n.walk {
		if c.id == id {
			return c
		}
	}
	return nil
}

func (n *node) markdown(title string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# AND/OR Plan: %s\nStatus: in_progress\n\n", title)
	for c := range n.walk {
		indent := strings.Repeat("  ", strings.Count(c.id, "."))
		score := ""
		if c.score > 0 {
			score = fmt.Sprintf(" (score: 0.%d)", c.score)
		}
		fmt.Fprintf(&b, "%s- %s: Part %s%s [PENDING]\n", indent, c.kind, c.id, score)
		for _, r := range []role{command, verify, rollback} {
			if command := c.command(r); command != "" {
				fmt.Fprintf(&b, "%s  - %s: `%s`\n", indent, r, command)
			}
		}
		if c.restore != "" {
			fmt.Fprintf(&b, "%s  - Restore: %s\n", indent, c.restore)
		}
	}
	return b.String()
}

// command returns the shell code for a role, or "". Its entry in the witness
// comes first, so one without an entry has done nothing.
func (n *node) command(r role) string {
	s := map[role]script{command: n.run, verify: n.verify, rollback: n.rollback}[r]
	ending := "true"
	switch {
	case s == absent:
		return ""
	case s == fails, r == verify && n.run == fails:
		ending = "false"
	case r == verify:
		ending = fmt.Sprintf(`grep -Fqx '%s' "$WITNESS"`, entryOf(command, n))
	}
	if r == command && n.restore != "" {
		ending = n.damage() + ending
	}
	return fmt.Sprintf(`echo %s >> "$WITNESS"; %s%s`, entryOf(r, n), n.delay, ending)
}
