package headless

import (
	"strings"

	"planwatchd/internal/base/lazyregexp"
)

// No event says that a sandbox has stopped a command, or could not start. Only the command's output does.
var (
	refusedByTheirs = lazyregexp.New(`(?i)read-only file system|operation not permitted|network is unreachable|` +
		`could not resolve host|temporary failure in name resolution|EAI_AGAIN|blocked-by-allowlist|<sandbox_violations>`)
	refusedByOurs = lazyregexp.New(`(?i)permission denied|operation not permitted`)
	saysDone      = lazyregexp.New(`(?i)RESULT\W+(?:done|changed.tests|red)\b`)
	brokenSandbox = lazyregexp.New(`\A(?:Exit code \d+\s+)?((?:bwrap|sandbox-exec|apply-seccomp): .*)`)
)

// noteCommand takes the output of a command that the agent has run.
func (r *Reader) noteCommand(call, output string, failed bool) {
	refused := refusedByTheirs
	if r.program.IsInOurSandbox() {
		refused = refusedByOurs
	}
	broken := brokenSandbox.FindStringSubmatch(strings.TrimSpace(output))
	switch {
	case r.program.IsNarrow():
	case failed && broken != nil && !r.hasRunCommand && !r.program.IsInOurSandbox():
		r.abort(r.sandboxFailure(broken[1]))
	case failed && refused.MatchString(output):
		r.noteDenied(call)
	}
	r.hasRunCommand = true
}

func (r *Reader) sandboxFailure(why string) Turn {
	return Turn{
		Ending: Trouble, Problem: joined("the sandbox of "+r.program.Name+" cannot start", why),
		Fix: "on Linux it needs bubblewrap and user namespaces, which a container or AppArmor may withhold; " +
			"`planwatchd doctor` says more",
	}
}

// DoubtSandbox says why the program's sandbox may not start. why may be nil.
func (r *Reader) DoubtSandbox(why error) { r.sandboxDoubt = why }

// lackedSandbox reports whether a turn has borne that doubt out. Codex has no event for a command that its sandbox
// did not start, so all that shows is a turn that ran none, and got nowhere.
func (r *Reader) lackedSandbox() bool {
	return r.sandboxDoubt != nil && !r.hasRunCommand && !saysDone.MatchString(r.answer.text(r.redact))
}
