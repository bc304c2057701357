package plan

import (
	"slices"
	"strings"

	"planwatchd/internal/plan/format/markdown"
)

// A heading is for more work if it begins with one of these words, or mentions phases, steps or tasks.
var workOpeners = []string{"phase", "part", "step", "task"}

// sections follows the headings of a plan, to tell what kind of text a line is in.
type sections struct {
	aside, work markdown.Section
	workHeading string
	pastTitle   bool
	// A caption, such as "**Phase 2**" or "For example:", acts as a heading until the next caption or heading.
	workCaption  string
	asideCaption bool
}

// inAside reports whether the line is in an example, a legend or a log.
func (s *sections) inAside() bool { return s.aside.Open() || s.asideCaption }

// moreWork returns the heading for more work that the line stands under, or "".
func (s *sections) moreWork() string {
	if s.workCaption != "" || !s.work.Open() {
		return s.workCaption
	}
	return s.workHeading
}

// passNode moves past the line of a node, which opens no section even if it is a heading.
func (s *sections) passNode(l *markdown.Line) {
	s.pastTitle = true
	s.endCaption()
	if l.Heading > 0 {
		s.aside.PassHeading(l, false)
		s.work.PassHeading(l, false)
	}
}

// pass moves past a line of prose that belongs to no node.
func (s *sections) pass(l *markdown.Line) {
	switch {
	case l.Heading > 0:
		s.passHeading(l)
	case isCaption(l):
		s.asideCaption = s.namesAside(l.Body)
		s.workCaption = ""
		if namesMoreWork(l.Body) && len(wordsOf(l.Body)) <= longestCaption {
			s.workCaption = strings.TrimRight(markdown.Plain(markdown.Trim(l.Body)), ":")
		}
	case l.AfterBlank && !l.Bullet && l.Indent == 0 && !HasOpenBox(l):
		s.asideCaption = false // the example is over
	}
}

// longestCaption tells, in words, a caption from a sentence that ends in a colon.
const longestCaption = 8

func (s *sections) passHeading(l *markdown.Line) {
	s.endCaption()
	field, _ := markdown.ReadField(l.Body)
	isTitle := !s.pastTitle && (l.Heading == 1 || strings.HasSuffix(field.Key, "plan")) // it may mention anything
	s.pastTitle = true
	s.work.PassHeading(l, false)
	s.aside.PassHeading(l, !isTitle && s.namesAside(l.Body))
	if !isTitle && !s.work.Open() && namesMoreWork(l.Body) {
		s.work.PassHeading(l, true)
		s.workHeading = markdown.Plain(markdown.Trim(l.Body))
	}
}

func (s *sections) endCaption() {
	s.workCaption = ""
	s.asideCaption = false
}

// namesAside is markdown.IsExampleOrLog, except that work may be about templates and logs.
// Within a section of work, only a single word, or a phrase that ends in a colon, names an aside.
func (s *sections) namesAside(heading string) bool {
	if !markdown.IsExampleOrLog(heading) || opensWithWork(heading) {
		return false
	}
	return !s.work.Open() || len(wordsOf(heading)) == 1 || endsInColon(heading)
}

func namesMoreWork(heading string) bool {
	return opensWithWork(heading) || markdown.MentionsSteps(heading) ||
		markdown.Mentions(heading, []string{"phase", "phases"})
}

func opensWithWork(heading string) bool {
	words := wordsOf(heading)
	return len(words) > 0 && slices.Contains(workOpeners, strings.TrimRight(words[0], "0123456789"))
}

func wordsOf(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !markdown.IsWord(r) })
}

// isCaption reports whether a line stands in for a heading: it is all bold, or ends in a colon.
func isCaption(l *markdown.Line) bool {
	if l.Bullet || l.Indent > 0 || strings.HasPrefix(l.Body, "[") {
		return false
	}
	body := markdown.TrimRight(l.Body)
	return endsInColon(body) || strings.HasPrefix(body, "**") && strings.HasSuffix(body, "**")
}

func endsInColon(s string) bool { return strings.HasSuffix(strings.TrimRight(s, " *_"), ":") }
