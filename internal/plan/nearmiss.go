package plan

import (
	"cmp"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/plan/format/markdown"
)

// lookalike is a detail together with the keys that people write in its place.
type lookalike struct {
	detail  Detail
	example string
	// sure keys are meant as the detail whatever follows them, and so is the detail's own key with a typo.
	sure []string
	// likely keys also begin ordinary notes. They are meant as the detail only if the value fits.
	likely []string
	fits   func(value string) bool
}

// lookalikes has its keys folded. Verification is not among them: the crash-proof format defines it as prose.
var lookalikes = []lookalike{
	{
		detail: DetailRun, example: "`COMMAND`", fits: readsLikeCommand,
		sure:   []string{"command", "cmd", "run-command", "run-cmd"},
		likely: []string{"commands", "runs", "exec", "execute", "shell", "sh", "bash", "script", "do"},
	},
	{
		detail: DetailVerify, example: "`COMMAND`", fits: readsLikeCommand,
		sure: []string{"verify-command", "verify-cmd", "check-command", "test-command", "test-cmd"},
		likely: []string{
			"check", "checks", "test", "tests", "validate", "validation", "assert", "confirm",
			"verifies", "verify-with", "verify-by", "check-with", "test-with", "done-when",
		},
	},
	{
		detail: DetailRollback, example: "`COMMAND`", fits: readsLikeCommand,
		sure:   []string{"roll-back", "rollback-command", "undo-command"},
		likely: []string{"undo", "revert", "backout", "back-out", "on-failure", "on-fail", "on-error"},
	},
	{
		detail: DetailRestore, example: "PATH, PATH", fits: readsLikePath,
		sure:   []string{"restore-files"},
		likely: []string{"snapshot"},
	},
	{
		detail: DetailTimeout, example: "5m", fits: isDuration,
		sure:   []string{"time-out"},
		likely: []string{"time-limit", "timelimit", "limit", "deadline", "max-time", "max-duration"},
	},
	{
		detail: DetailRetries, example: "2", fits: startsWithDigit,
		sure:   []string{"retry", "retrys", "max-retries", "retry-count"},
		likely: []string{"attempts", "max-attempts", "tries", "max-tries"},
	},
	{
		detail: DetailFiles, example: "PATH, PATH", fits: readsLikePath,
		likely: []string{"file", "outputs", "creates", "produces", "artifact", "artifacts"},
	},
}

var (
	// otherWords are a letter away from a detail's key, and are no typos.
	otherWords = []string{
		"ran", "runs", "rung", "ruin", "rune", "file", "filed", "fills", "fixes", "fires", "fines",
		"retried", "restored", "verity",
	}
	folderKeys = []string{
		"dir", "directory", "cwd", "cd", "pwd", "chdir", "workdir", "work-dir", "working-dir", "working-directory",
		"run-in",
	}
	environmentKeys = []string{"env", "envs", "environment", "env-var", "env-vars", "environment-variables", "export"}

	// shellWords matches text that has an option, an operator, a script's path or a well-known program.
	shellWords = lazyregexp.New(`^[a-z]\S*( \S+){0,2} (--?[a-zA-Z]|&&)|^\./\S|^make( \S+)?$|` +
		`^go (test|build|vet|run)\b|^(npm|npx|pnpm|yarn|cargo|git|pytest|python3?|docker|curl|grep|rm|sh|bash)( |$)`)
	pathWord     = lazyregexp.New(`^\S*(/|\.[a-zA-Z])\S*$`)
	variableWord = lazyregexp.New(`^([A-Za-z_]\w*=|[A-Z]+_[A-Z_]+\b|\.env\b|export )`)
)

// checkNearMiss warns if the last of the lines under an action was meant as a detail, and is read as a note.
func (ds *Diagnostics) checkNearMiss(n *Node, under, following []markdown.Line) {
	l := &under[len(under)-1]
	if _, _, isDetail := ReadDetail(l); isDetail || l.Heading > 0 {
		return
	}
	var message, hint string
	if key, value, isField := markdown.CutField(l.Body); isField {
		message = Excerpt(key+":") + " is not a detail line, so it is read as a note and has no effect"
		if strings.EqualFold(key, string(DetailRetries)) {
			message = "this Retries: line has no plain number up to 100, so it is read as a note and has no effect"
		}
		hint = hintForKey(n, markdown.Fold(key), cmp.Or(markdown.Trim(value), valueBelow(l, following)))
	} else {
		message = "this line has no colon after its key, so it is read as a note and has no effect"
		hint = hintForMissingColon(n, markdown.TrimRight(l.Body))
	}
	if hint != "" && !isNested(under) {
		ds.Warn(l.Number, NearMiss, message, hint)
	}
}

// valueBelow returns the first line of the list or fence under a key. One from a fence is put in backticks.
func valueBelow(key *markdown.Line, following []markdown.Line) string {
	if len(following) == 0 {
		return ""
	}
	next := &following[0]
	if next.IsFence() && slices.Contains([]string{"", "sh", "bash", "shell"}, next.Block.Info) {
		first, _, _ := strings.Cut(next.Block.Inner, "\n")
		return "`" + markdown.Trim(first) + "`"
	}
	if next.IsProse() && next.Indent > key.Indent {
		return markdown.TrimRight(next.Body)
	}
	return ""
}

// hintForKey says how to write what a folded key and its value mean, or returns "" for an ordinary note.
func hintForKey(n *Node, key, value string) string {
	bare := strings.Trim(value, "`")
	switch {
	case value == "" || isNothing(value):
		return ""
	case slices.Contains(folderKeys, key) && (!strings.Contains(bare, " ") || bare != value || readsLikePath(value)):
		return "commands run in the project's root; begin each with the folder, as in Run: `cd FOLDER && COMMAND`"
	case slices.Contains(environmentKeys, key) && variableWord.MatchString(bare):
		return "set variables in the command, as in Run: `NAME=value COMMAND`"
	}
	for i := range lookalikes {
		if like := &lookalikes[i]; like.matches(key, value) {
			return like.hint(n)
		}
	}
	return ""
}

// hintForMissingColon is for a line such as "Timeout 30s" or "Verify - `make test`".
func hintForMissingColon(n *Node, body string) string {
	key, value, _ := strings.Cut(body, " ")
	key = strings.TrimFunc(key, markdown.IsDecoration)
	value = strings.TrimLeft(value, " =-–—")
	for i := range lookalikes {
		like := &lookalikes[i]
		if !strings.EqualFold(key, string(like.detail)) {
			continue
		}
		isOneValue := strings.HasPrefix(value, "`") || !strings.Contains(value, " ")
		if isOneValue && like.fits(value) {
			return like.hint(n)
		}
	}
	return ""
}

func (like *lookalike) matches(key, value string) bool {
	switch {
	case key == string(like.detail) || slices.Contains(like.sure, key):
		return true
	case slices.Contains(like.likely, key):
		return like.fits(value)
	}
	return isTypo(key, string(like.detail)) && !slices.Contains(otherWords, key)
}

func (like *lookalike) hint(n *Node) string {
	const orNote = "; begin the line with Note: if it is only a note"
	takesCommand := like.detail == DetailRun || like.detail == DetailVerify || like.detail == DetailRollback
	if takesCommand && n.commandFor(like.detail).Form == Explicit {
		return "the action has its " + like.detail.Title() + " command, so join this one to that with &&" + orNote
	}
	return "write it as " + like.detail.Title() + " " + like.example + orNote
}

// isTypo reports whether word is key with one letter after the first added, dropped, changed or swapped with the next.
func isTypo(word, key string) bool {
	same := 0
	for same < min(len(word), len(key)) && word[same] == key[same] {
		same++
	}
	word = word[same:]
	key = key[same:]
	switch {
	case same == 0:
		return false
	case word == "" || key == "":
		return len(word)+len(key) == 1
	case word[1:] == key || word == key[1:] || word[1:] == key[1:]:
		return true
	}
	return len(word) > 1 && len(key) > 1 && word[0] == key[1] && word[1] == key[0] && word[2:] == key[2:]
}

// readsLikeCommand tells a command from a sentence, and from a file or identifier in backticks.
func readsLikeCommand(value string) bool {
	code, rest, isCode := markdown.CodeSpan(value)
	if !isCode {
		return shellWords.MatchString(value)
	}
	isProgram := code != "" && strings.Trim(code, "abcdefghijklmnopqrstuvwxyz") == ""
	return isRemark(rest) && (isProgram || strings.Contains(code, " ") || shellWords.MatchString(code))
}

func readsLikePath(value string) bool {
	first, _, _ := strings.Cut(value, " ")
	return pathWord.MatchString(strings.Trim(first, "`,")) && !strings.Contains(first, "://")
}

func isDuration(value string) bool {
	_, ok := ReadDuration(value)
	return ok
}

func startsWithDigit(value string) bool {
	value = strings.TrimLeftFunc(value, markdown.IsDecoration)
	return value != "" && value[0] >= '0' && value[0] <= '9'
}
