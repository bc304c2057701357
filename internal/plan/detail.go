package plan

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/plan/format/markdown"
)

// Detail is the key of a line under an action or step.
type Detail string

// The details. The list is closed: any other line under an action is a note.
const (
	DetailRun      Detail = "run"
	DetailVerify   Detail = "verify"
	DetailRollback Detail = "rollback"
	DetailRestore  Detail = "restore"
	DetailTimeout  Detail = "timeout"
	DetailRetries  Detail = "retries"
	DetailAgent    Detail = "agent"
	DetailRecheck  Detail = "recheck"
	DetailFiles    Detail = "files"
	DetailReason   Detail = "reason"
	DetailCleanup  Detail = "cleanup"
	DetailNotes    Detail = "notes"
)

var allDetails = [...]Detail{
	DetailRun, DetailVerify, DetailRollback, DetailRestore, DetailTimeout, DetailRetries,
	DetailAgent, DetailRecheck, DetailFiles, DetailReason, DetailCleanup, DetailNotes,
}

// ReadDetail reads a detail line. A quotation may give a reason, never a command.
func ReadDetail(l *markdown.Line) (key Detail, value string, ok bool) {
	if l.Block != nil || l.Heading > 0 {
		return "", "", false
	}
	written, value, _ := markdown.CutField(l.Body)
	for _, key := range &allDetails {
		if len(written) == len(key) && strings.EqualFold(written, string(key)) {
			if !key.accepts(value) {
				break // it is a note
			}
			return key, markdown.TrimRight(value), !l.Quoted || key == DetailReason || key == DetailNotes
		}
	}
	return "", "", false
}

// LabelCommand reads a label as an action's command, until a Run line replaces it.
func LabelCommand(label string) Command {
	if !strings.Contains(label, "~~") { // what is struck out is not to be run
		label = markdown.Unwrap(label)
	}
	if code, rest, ok := markdown.CodeSpan(label); ok && rest == "" && code != "" {
		return Command{Text: code, Form: Explicit}
	}
	return Command{Text: label, Form: Label}
}

// ReadWork fills in n from the detail lines among the lines under it.
func (ds *Diagnostics) ReadWork(n *Node, under []markdown.Line) {
	var seen []Detail
	for i := range under {
		key, value, ok := ReadDetail(&under[i])
		if !ok {
			continue
		}
		line := under[i].Number
		if (key.Executes() || key == DetailRetries) && isNested(under[:i+1]) {
			ds.Warn(line, ReadAsNote, "this "+key.Title()+" line is inside a note, and is read as part of it",
				"move it directly under the action if it is meant")
			continue
		}
		var items []string
		if value == "" {
			items = itemsUnder(under[i:])
			value = strings.Join(items, ", ")
		}
		if !key.mayRepeat() {
			if slices.Contains(seen, key) {
				ds.Error(line, BadDetail, "a second "+key.Title()+" line under one action",
					"keep one; join commands with &&")
				continue
			}
			seen = append(seen, key)
		}
		switch key {
		case DetailRun, DetailVerify, DetailRollback:
			if command := n.commandFor(key); len(items) > 1 {
				*command = Command{Text: value, Form: Prose}
			} else {
				*command = ds.readCommand(value, under[i:])
			}
		case DetailFiles:
			n.Files = append(n.Files, readPaths(value)...)
		case DetailRestore:
			ds.readRestore(n.Work, line, value)
		case DetailRetries:
			n.Retries, _ = readRetries(value)
		case DetailAgent:
			n.ForPerson = true
		case DetailRecheck:
			n.NoRecheck = true
		case DetailTimeout:
			n.Timeout, ok = ReadDuration(value)
			if !ok || n.Timeout <= 0 {
				ds.Error(line, BadDetail, "cannot read the timeout "+Excerpt(value),
					"give a number and a unit, such as 30s or 2m")
			}
		case DetailReason, DetailCleanup, DetailNotes: // each format reads its own
		}
	}
}

func (w *Work) commandFor(key Detail) *Command {
	switch key {
	case DetailVerify:
		return &w.Verify
	case DetailRollback:
		return &w.Rollback
	default:
		return &w.Run
	}
}

// isNested reports whether the last of the lines is under a list item or heading among the others.
func isNested(lines []markdown.Line) bool {
	const nearby = 50
	last := &lines[len(lines)-1]
	return slices.ContainsFunc(lines[max(0, len(lines)-nearby):len(lines)-1], func(l markdown.Line) bool {
		return l.IsProse() && l.Indent+1 < last.Indent && (l.Bullet || l.Heading > 0 && markdown.IsExampleOrLog(l.Body))
	})
}

// itemsUnder returns the list that is indented under lines[0].
func itemsUnder(lines []markdown.Line) (items []string) {
	for i := 1; i < len(lines) && lines[i].IsProse() && lines[i].Indent > lines[0].Indent; i++ {
		if _, _, isDetail := ReadDetail(&lines[i]); isDetail {
			break
		}
		items = append(items, markdown.TrimRight(lines[i].Body))
	}
	return items
}

// Executes reports whether the detail has an effect on a run, so that a misplaced one needs a diagnostic.
func (d Detail) Executes() bool {
	return d == DetailRun || d == DetailVerify || d == DetailRollback || d == DetailRestore || d == DetailTimeout
}

// mayRepeat reports whether one action may have several lines with this key.
func (d Detail) mayRepeat() bool {
	return slices.Contains([]Detail{
		DetailFiles, DetailRestore, DetailRetries, DetailAgent, DetailRecheck, DetailNotes, DetailReason,
	}, d)
}

// Title returns the key as a plan spells it, with its colon.
func (d Detail) Title() string { return strings.ToUpper(string(d[:1])) + string(d[1:]) + ":" }

// readCommand reads the value of the detail on lines[0], or the fence after it.
func (ds *Diagnostics) readCommand(value string, lines []markdown.Line) Command {
	if value == "" {
		if len(lines) < 2 || !lines[1].IsFence() {
			ds.Error(lines[0].Number, BadDetail, "the line names no command",
				"put the command after the colon, in backticks, or delete the line")
			return Command{}
		}
		var script []string
		for line := range lines[1].Block.RawLines {
			_, line = markdown.Margin(line, lines[1].Indent)
			script = append(script, line)
		}
		return Command{Text: strings.Join(script, "\n"), Form: Explicit, Fence: lines[1].Block.Info}
	}
	code, rest, isCode := markdown.CodeSpan(value)
	switch {
	case !isCode && isNothing(value) || isCode && isNothing(code):
		return Command{Form: Nothing}
	case isCode && code != "" && isRemark(rest):
		return Command{Text: code, Form: Explicit}
	case strings.HasSuffix(value, `\`) || !isCode && strings.HasPrefix(value, "`"):
		ds.Error(lines[0].Number, BadDetail, "the command goes on past the end of the line",
			"keep it on one line, or put it in a code fence under the key")
	}
	return Command{Text: value, Form: Bare}
}

// isRemark reports whether s, which follows a value, is only a comment on it.
func isRemark(s string) bool {
	s = markdown.TrimLeft(s)
	_, opens := markdown.CutAny(s, "(", "（", "—", "–", "- ", "#", "<!--")
	return s == "" || s == "." || opens && !strings.Contains(s, "`")
}

// isNothing reports whether a value says "none" in one of its spellings.
func isNothing(value string) bool {
	value = strings.ToLower(strings.Trim(value, "*_"))
	rest, found := markdown.CutAny(value, "none needed", "none", "nothing", "not needed", "n/a")
	return found && isRemark(rest) || value == "-" || value == "—"
}

// accepts reports whether a line with this key and value is a detail. Otherwise it is a note.
func (d Detail) accepts(value string) bool {
	switch d {
	case DetailRetries:
		return isRetryCount(value)
	case DetailAgent:
		return isWord(value, "none")
	case DetailRecheck:
		return isWord(value, "no")
	default:
		return true
	}
}

// isWord reports whether a value is one word, which may be emphasized and have a remark after it.
func isWord(value, word string) bool {
	rest, found := strings.CutPrefix(strings.ToLower(strings.TrimLeft(markdown.TrimRight(value), "*_`")), word)
	return found && isRemark(strings.TrimLeft(rest, "*_`"))
}

// readRetries reads a whole number, which may have a remark after it.
func readRetries(value string) (int, bool) {
	const most = 100
	value = strings.TrimLeftFunc(value, markdown.IsDecoration)
	remark := strings.TrimLeft(value, "0123456789")
	count, err := strconv.Atoi(value[:len(value)-len(remark)])
	return count, err == nil && count <= most && isRemark(strings.TrimLeft(remark, "*_`"))
}

func isRetryCount(value string) bool {
	_, ok := readRetries(markdown.TrimRight(value))
	return ok
}

// ReadDuration reads "90s", "1m30s", "2 min" or "1,5 hours". A number needs its unit.
func ReadDuration(value string) (time.Duration, bool) {
	value, _, _ = strings.Cut(value, " (")
	value = strings.ToLower(strings.TrimFunc(value, markdown.IsDecoration))
	value = strings.ReplaceAll(strings.Join(strings.FieldsFunc(value, markdown.IsSpace), ""), ",", ".")
	if d, err := time.ParseDuration(value); err == nil {
		return d, true
	}
	unit := strings.TrimLeft(value, "0123456789.")
	number, err := strconv.ParseFloat(value[:len(value)-len(unit)], 64)
	var size time.Duration
	switch strings.TrimSuffix(unit, "s") {
	case "sec", "second":
		size = time.Second
	case "min", "minute":
		size = time.Minute
	case "hr", "hour":
		size = time.Hour
	case "d", "day":
		size = 24 * time.Hour
	}
	return time.Duration(number * float64(size)), err == nil && size > 0 && number < 100_000
}

// SaysParallel reports whether `Parallel: yes` is among the lines under a group. Any other value is a note.
func SaysParallel(under []markdown.Line) bool {
	for i := range under {
		field, _ := markdown.ReadField(under[i].Body)
		if under[i].IsProse() && field.Key == "parallel" && isWord(field.Value, "yes") && !isNested(under[:i+1]) {
			return true
		}
	}
	return false
}
