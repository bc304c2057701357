package recovery

import (
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/view"
)

// addContext prints what the plan says in its own words. It names the passages that it leaves out.
func (r Report) addContext(p *page) {
	room := map[plan.Weight]int{plan.Essential: 4 * p.Items, plan.Background: p.Items}
	var leftOut []string
	for _, passage := range r.Context {
		limit := p.Essential
		if passage.Weight == plan.Background {
			limit = p.Background
		}
		heading := "The plan says"
		if passage.Heading != "" {
			heading = p.Text(passage.Heading)
		}
		room[passage.Weight]--
		if limit == 0 || room[passage.Weight] < 0 {
			leftOut = append(leftOut, passage.Heading)
			continue
		}
		switch lines := p.Passage(passage.Text, limit); len(lines) {
		case 0:
		case 1:
			p.add("%s: %s", heading, strings.TrimSpace(lines[0]))
		default:
			p.add("%s:", heading)
			p.lines = append(p.lines, lines...)
		}
	}
	if len(leftOut) > 0 {
		p.add("Also in the plan's file: %s", p.Text(strings.Join(leftOut, ", ")))
	}
}

func (r Report) addRuns(p *page) {
	if stop := r.Stopped; stop != nil {
		p.add("%s", stop.Text(p.Style))
	}
	if r.Stopped == nil && len(r.Failed)+len(r.Blocked)+len(r.InProgress) == 0 {
		return
	}
	const most = 3
	whole := view.Style{Quoted: p.Quoted, Limit: view.LongestPassage} // a part of a path is of no use
	for _, log := range r.Logs[:min(len(r.Logs), most, p.Items)] {
		p.add("Log of run %d: %s", log.Run, whole.Text(log.Path))
	}
}

// Text says how the run stopped, and what to do about it.
func (s *Stop) Text(style view.Style) string {
	line := fmt.Sprintf("Run %d (%s): %s", s.Run, s.State, style.Text(s.Message))
	if s.Hint != "" {
		line += "; " + text.Escape(s.Hint)
	}
	return line
}

func (r Report) addWorkLists(p *page) {
	if r.Next.Run == 0 { // a label may be a command, and the run will come to it
		heading := "Remaining:"
		if len(r.Blocked) > 0 {
			heading = "Remaining (steps go in order, so a blocked one holds up those after it):"
		}
		p.items(heading, r.Remaining, false)
	}
	p.items("Finished"+evidenceCounts(r.Finished)+":", r.Finished, true)
	p.list("Other notes:", len(r.Notes), func(i int) string { return r.Notes[i].text(p.Style) })
}

// evidenceCounts says how many of the items planwatchd saw pass, and how many are only someone's word.
func evidenceCounts(items []Item) string {
	counts := map[plan.Evidence]int{}
	for _, item := range items {
		counts[item.Evidence]++
	}
	if counts[plan.Claimed] == 0 {
		return ""
	}
	skipped := ""
	if others := len(items) - counts[plan.Verified] - counts[plan.Claimed]; others > 0 {
		skipped = fmt.Sprintf("%d skipped; ", others)
	}
	return fmt.Sprintf(" (%d verified; %s%d claimed, which planwatchd has not seen pass)",
		counts[plan.Verified], skipped, counts[plan.Claimed])
}

// items adds a list of work. It keeps the first items, or with latest the last, and besides them those with notes.
func (p *page) items(heading string, items []Item, latest bool) {
	if len(items) == 0 {
		return
	}
	order := slices.All(items)
	if latest {
		order = slices.Backward(items)
	}
	var lines []string
	noted := 0
	for _, item := range order {
		if len(lines) >= p.Routine && (item.Notes == "" || noted >= p.Items) {
			continue
		}
		if item.Notes != "" {
			noted++
		}
		lines = append(lines, "- "+item.text(p.Style))
	}
	if latest {
		slices.Reverse(lines)
	}
	p.add("%s", heading)
	p.lines = append(p.lines, lines...)
	if len(lines) < len(items) {
		p.add("- and %d more", len(items)-len(lines))
	}
}

func (i Item) text(s view.Style) string {
	line := i.ID + " " + s.Text(i.Text)
	switch {
	case i.Evidence != "":
		line += " (" + string(i.Evidence) + ")"
	case i.Fallback:
		line += " (only if a better alternative fails)"
	case i.Status != plan.Pending:
		line += " (" + strings.ReplaceAll(strings.ToLower(string(i.Status)), "_", " ") + ")"
	}
	if i.Notes != "" {
		line += " — " + s.Text(i.Notes)
	}
	return line
}
