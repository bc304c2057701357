// Package crashproof reads, checks and edits step lists with YAML frontmatter,
// the format of the crash-proof-planning skill.
package crashproof

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// Doc is a plan together with the place of everything in its text.
type Doc struct {
	src     string
	plan    *plan.Plan
	front   frontmatter
	entries []*entry
	claims  []claim
	next    *nextAction
}

// Plan returns what the file means.
func (d *Doc) Plan() *plan.Plan { return d.plan }

// CutOff reports whether the text stops in the middle of a step, as a file
// that is still being written does.
func (d *Doc) CutOff() bool {
	last := d.entries[len(d.entries)-1]
	return last.title == "" && last.line.End() == len(d.src)
}

// Parse reads src. What is wrong with it is in the plan's diagnostics.
func Parse(src string) *Doc {
	p := &plan.Plan{Status: plan.StatusInProgress, StatusLine: 1}
	d := &Doc{src: src, plan: p}
	front, lines := markdown.Split(src)
	if front == nil {
		p.Diagnostics.Error(1, plan.BadFrontmatter, "the plan has no frontmatter",
			"begin the file with plan-id, created, status, checkpoint and total-steps between two lines of dashes")
		return d
	}
	var readable bool
	d.front, readable = readFrontmatter(front, &p.Diagnostics)
	if !readable {
		return d
	}
	d.readKeys(front.Number)
	lines = unfence(lines)
	p.Title = cmp.Or(d.front.values[keyTitle].text, findTitle(lines), p.ID)
	p.Diagnostics.CheckConflicts(lines)
	where := places(lines)
	if !d.readSteps(lines, where) {
		return d
	}
	if len(d.entries) == 0 {
		if !p.Diagnostics.Has(plan.MissingMarker) {
			p.Diagnostics.Error(front.Number, plan.NoNodes, "the plan has no steps",
				"add lines such as `[ ] Step 1: what to do` under a `## Steps` heading")
		}
		return d
	}
	for i := range lines {
		if where[i] == inCheckpoint {
			d.readCheckpointBlock(lines[i:i+1], false)
		}
	}
	d.build()
	d.check()
	p.ReadNotes(lines, d.extents())
	return d
}

func (d *Doc) extents() []plan.Extent {
	extents := make([]plan.Extent, len(d.entries))
	for i, e := range d.entries {
		extents[i] = plan.ExtentOf(d.plan.Nodes[i+1], e.line, e.under)
	}
	return extents
}

// findTitle returns the first top-level heading that is no step.
func findTitle(lines []markdown.Line) string {
	for i := range lines {
		if l := &lines[i]; l.Heading == 1 && l.IsProse() {
			if field, _ := markdown.ReadField(l.Body); field.Key == "plan" {
				return markdown.Plain(markdown.Trim(field.Value))
			}
			if _, isStep := readStep(l); !isStep {
				return markdown.Plain(markdown.Trim(l.Body))
			}
		}
	}
	return ""
}

// readKeys copies the frontmatter, which opens on the given line, into the plan.
func (d *Doc) readKeys(line int) {
	p := d.plan
	ds := &d.plan.Diagnostics
	values := d.front.values
	for _, k := range mandatoryKeys {
		if v, present := values[k]; !present || v.text == "" && k != keyCheckpoint && !ds.HasErrors() {
			ds.Error(cmp.Or(v.line, line), plan.MissingKey,
				"the mandatory frontmatter key "+string(k)+" is missing",
				"add a line `"+string(k)+": …` to the frontmatter")
		}
	}
	p.ID = values[keyID].text
	p.StepList = plan.StepList{
		Author:        values[keyAuthor].text,
		Checkpoint:    values[keyCheckpoint].text,
		Total:         d.front.count(keyTotal, ds),
		RecoveryCount: d.front.count(keyRecoveryCount, ds),
		LastModified:  values[keyLastModified].text,
		DependsOn:     values[keyDependsOn].items,
		DependsOnLine: values[keyDependsOn].line,
	}
	if v := values[keyStatus]; v.text != "" {
		status, _, ok := plan.CutStatus(v.text)
		if !ok {
			ds.Error(v.line, plan.UnknownStatus, "unknown plan status "+plan.Excerpt(v.text),
				"use draft, in-progress, completed, failed or abandoned")
		}
		p.Status = cmp.Or(status, p.Status)
		p.StatusLine = v.line
	}
	if v, present := values[keyCheckpoint]; present && v.span.Start == v.span.End {
		d.claims = append(d.claims, claim{role: lastDone, line: v.line, span: v.span})
	} else if present {
		d.addClaim(lastDone, v.line, v.span.Start, d.src[v.span.Start:v.span.End])
	}
}

// build makes a node of each step, under a root that is not in the file.
func (d *Doc) build() {
	p := d.plan
	nodes := make([]plan.Node, len(d.entries)+1)
	works := make([]plan.Work, len(nodes))
	nodes[0] = plan.Node{Work: &works[0], Kind: plan.And, State: plan.InProgress, Text: p.Title, Depth: -1}
	p.Nodes = append(make([]*plan.Node, 0, len(nodes)), &nodes[0])
	for i, e := range d.entries {
		n := &nodes[i+1]
		label := e.label()
		works[i+1].Run = plan.LabelCommand(label)
		*n = plan.Node{
			Index:  i + 1,
			Kind:   plan.Action,
			State:  cmp.Or(e.state, plan.Pending),
			Text:   markdown.Plain(label),
			Line:   e.line.Number,
			Number: e.number,
			Work:   &works[i+1],
		}
		p.Root().Adopt(n)
		n.ID = strconv.Itoa(n.Number)
		p.Diagnostics.ReadWork(n, e.under)
		for j := range e.under {
			key, value, ok := plan.ReadDetail(&e.under[j])
			if ok && (key == plan.DetailNotes || key == plan.DetailReason) {
				n.Reason = plan.ParseReason(value)
			}
		}
		n.ReadBody(d.src, e.under)
		p.Nodes = append(p.Nodes, n)
	}
}

// check reports where the frontmatter, the numbering or the checkpoint disagrees with the steps.
func (d *Doc) check() {
	p := d.plan
	ds := &d.plan.Diagnostics
	if listed := len(d.entries); listed != p.StepList.Total && !ds.HasErrors() {
		fix := hint.New("%s raises it", hint.Fmt)
		if listed < p.StepList.Total {
			fix = hint.Text("write the remaining steps, or lower it; until then the plan cannot complete")
		}
		message := fmt.Sprintf("total-steps is %d, but the plan lists %d", p.StepList.Total, listed)
		ds.WarnWithHint(d.front.values[keyTotal].line, plan.TotalDrift, message, fix)
	}
	for i, e := range d.entries[1:] {
		if before := d.entries[i].number; e.number != before+1 {
			ds.Warn(e.line.Number, plan.TotalDrift, fmt.Sprintf("step %d follows step %d", e.number, before),
				"steps run in file order; add any that is missing")
			break
		}
	}
	steps := d.stepStates(nil)
	for _, c := range d.claims {
		if numbers, holds := c.expected(steps); !holds {
			message := fmt.Sprintf("the checkpoint says %s, but the markers say %s",
				plan.Excerpt(cmp.Or(c.written, "none")), plan.Excerpt(c.formatNumbers(numbers)))
			ds.WarnWithHint(c.line, plan.CheckpointDrift, message,
				hint.New("the markers count; %s updates the checkpoint", hint.Fmt))
		}
	}
	if p.Status == plan.StatusCompleted && (!p.Root().Achieved() || p.Unwritten() > 0) {
		ds.Error(p.StatusLine, plan.WorkLeft, "the status is completed, but steps are left",
			"mark the remaining steps [x] or [-] and make total-steps match them, or set `status: in-progress`")
	}
}

// StatusWord returns the status as this format spells it.
func StatusWord(status plan.Status) string { return strings.ReplaceAll(string(status), "_", "-") }
