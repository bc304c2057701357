package checklist

import (
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// reshape corrects the outline where the layout alone misleads, and works out which items are parents.
func (o *outline) reshape() {
	o.dropLoneTag()
	o.nestByNumber()
	o.dropRecaps()
	for _, it := range o.marked {
		for above := it.parent; above != nil; above = above.parent {
			// A box with only optional ones under it is work of its own.
			above.isParent = above.isParent || !it.optional || above.optional || above.marker == nil
		}
	}
	o.settleCriteria()
}

// findCommitted finds the finished tasks whose boxes nobody kept. If some are ticked, the open ones are meant.
func (o *outline) findCommitted(d *dialect) {
	if d.commitNote == nil {
		return
	}
	for _, it := range o.marked {
		for above := it.parent; above != nil && it.marker.state != plan.Pending; above = above.parent {
			above.committed = false
		}
		it.committed = it.isParent && it.marker.state == plan.Success && d.commitNote.MatchString(it.words)
	}
}

func (it *item) isCommitted() bool { return it.committed }

// section returns the heading that an item is directly under, or the item that stands for the file.
func (it *item) section() *item {
	above := it.parent
	for above.line != nil && above.line.Heading == 0 {
		above = above.parent
	}
	return above
}

// isUnder reports whether an item, or one above it, passes a test.
func (it *item) isUnder(test func(*item) bool) bool { return it.nearest(test) != nil }

// nearest returns the item itself or the closest above it that passes a test, or nil.
func (it *item) nearest(test func(*item) bool) *item {
	for ; it != nil && it.line != nil; it = it.parent {
		if test(it) {
			return it
		}
	}
	return nil
}

// dropLoneTag takes a word in brackets for part of its heading, if it is the file's only marker and the heading is
// one of a series. Otherwise "must not log [SUCCESS]" would complete a plan.
func (o *outline) dropLoneTag() {
	if len(o.marked) != 1 || o.marked[0].line.Heading == 0 || o.marked[0].status != nil {
		return
	}
	lone := o.marked[0]
	kind, _, _ := strings.Cut(lone.words, " ")
	isNext := func(h *item) bool {
		inSeries := strings.HasPrefix(h.words, kind+" ") || h.line.Ordinal != "" && lone.line.Ordinal != ""
		return h != lone && h.parent == lone.parent && inSeries
	}
	if lone.marker.isWord && slices.ContainsFunc(o.headings, isNext) {
		o.marked = nil
	}
}

// nestByNumber puts 2.1 under the 2 before it, however it is indented. A parent that was written as their equal,
// and has lines of its own, may hold work of its own. So it is one task with them.
func (o *outline) nestByNumber() {
	for i := 1; i < len(o.marked); i++ {
		it := o.marked[i]
		parent := o.marked[i-1].nearest(func(above *item) bool {
			return above.id != "" && above.line.Heading == 0 && strings.HasPrefix(it.id, above.id+".")
		})
		if parent == nil || it.line.Heading > 0 || parent.section() != it.section() {
			continue
		}
		if it.parent.nearest(func(above *item) bool { return above.marker != nil }) != parent {
			parent.isTask = parent.isTask || len(parent.lines) > 0 && it.line.Indent < parent.line.Indent+2
			it.parent = parent
			it.optional = it.optional || parent.optional
		}
	}
}

var recapWords = []string{"summary", "recap", "glance", "overview", "progress", "mvp", "index", "tracker", "tracking"}

// dropRecaps takes out the boxes of each section that only lists again the steps of others.
func (o *outline) dropRecaps() {
	var sections []*item
	inSection := map[*item][]*item{}
	byID := map[string][]*item{}
	for _, it := range o.marked {
		if it.id == "" {
			continue
		}
		section := it.section()
		if inSection[section] == nil {
			sections = append(sections, section)
		}
		inSection[section] = append(inSection[section], it)
		byID[it.id] = append(byID[it.id], it)
	}
	dropped := map[*item]bool{}
	slices.Reverse(sections)
	for _, mustSaySo := range []bool{true, false} {
		for _, section := range sections {
			saysSo := markdown.Mentions(section.words, recapWords) && !section.isNumbered()
			if saysSo == mustSaySo && repeatsOthers(inSection[section], byID, dropped, saysSo) {
				for _, it := range inSection[section] {
					dropped[it] = true
				}
			}
		}
	}
	o.marked = slices.DeleteFunc(o.marked, func(it *item) bool { return dropped[it] })
}

// repeatsOthers reports whether each of a section's boxes has the id of a step elsewhere. Since numbers may start
// again for new work, each must also have that step's words, unless it has a task's id in a section that sums up.
func repeatsOthers(boxes []*item, byID map[string][]*item, dropped map[*item]bool, sumsUp bool) bool {
	const mostTwins = 8 // bounds the work on a file in which all have one id
	return !slices.ContainsFunc(boxes, func(it *item) bool {
		twins := byID[it.id]
		return !slices.ContainsFunc(twins[:min(len(twins), mostTwins)], func(twin *item) bool {
			if twin.section() == it.section() || dropped[twin] {
				return false
			}
			return sumsUp && taskID.MatchString(it.id) || !it.section().isNumbered() && echoes(it.words, twin.words)
		})
	})
}

// echoes reports whether a label has no word that the original lacks.
func echoes(label, original string) bool {
	const longest = 400
	original = strings.ToLower(original[:min(len(original), longest)])
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return !markdown.IsWord(r) })
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(original, word) })
}

// isNumbered reports whether an item is a heading such as "Phase 2", "T014" or "3. Deploy".
func (it *item) isNumbered() bool {
	if it.line == nil || it.line.Heading == 0 {
		return false
	}
	return it.line.Ordinal != "" || phaseHeading.MatchString(it.words) ||
		numberedID.MatchString(it.words) || taskID.MatchString(it.words)
}

// isTitled reports whether a heading or caption is one of the phrases, perhaps with a remark after it.
func isTitled(caption string, phrases []string) bool {
	caption = strings.TrimLeftFunc(caption, markdown.IsDecoration)
	if end := strings.IndexAny(caption, ":：(（/—–"); end >= 0 {
		caption = caption[:end]
	}
	caption = markdown.Fold(strings.TrimRightFunc(caption, markdown.IsDecoration))
	return slices.Contains(phrases, caption)
}

func criteriaIn(caption string) criteria {
	const longest = 80
	caption = strings.Trim(caption[:min(len(caption), longest)], "<>") // GSD has tags for headings
	switch {
	case opensWith(caption, criteriaHeadings):
		return sureCriteria
	case isTitled(caption, checkHeadings):
		return closingChecks
	}
	return noCriteria
}

// settleCriteria decides which boxes are criteria. A phase or a box that has only criteria under it is their task.
func (o *outline) settleCriteria() {
	hasWork := map[*item]bool{}
	for _, it := range o.marked {
		if it.id != "" && it.line.Ordinal == "" && taskID.MatchString(it.id) {
			it.criteria = noCriteria
		}
		for above := it.parent; above != nil && !it.isParent && it.criteria == noCriteria; above = above.parent {
			hasWork[above] = true
		}
	}
	workFollows := false
	for _, it := range slices.Backward(o.marked) {
		owner := it.parent.nearest(func(above *item) bool {
			return above.criteria == noCriteria && (above.marker != nil || above.isNumbered())
		})
		switch {
		case it.isParent || it.criteria == noCriteria:
		case owner != nil && !hasWork[owner]:
			owner.isTask = true
			it.criteria = noCriteria
		case it.criteria == closingChecks && workFollows:
			it.criteria = noCriteria
		}
		workFollows = workFollows || !it.isParent && it.criteria == noCriteria
	}
}
