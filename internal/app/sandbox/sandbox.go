// Package sandbox finds which sandboxes this machine has for an agent and its checks, and what they may write.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/work/confine"
)

// Machine is what an environment offers. Each sandbox is probed once, when it is first asked about.
type Machine struct {
	Env                       []string
	deps                      *app.Deps
	getenv                    func(string) string
	ours, bubblewrap, builtIn func() error
}

// On returns the Machine of an environment.
func On(ctx context.Context, deps *app.Deps, env []string) Machine {
	m := Machine{Env: env, deps: deps, getenv: Getenv(env)}
	m.ours = sync.OnceValue(func() error {
		if err := confine.Probe(ctx); err != nil {
			return fault.New(fault.Failed, "%s", text.Line(err.Error(), 200)).WithHint("%s", confine.Fix)
		}
		return nil
	})
	m.bubblewrap = sync.OnceValue(func() error { return probeBubblewrap(ctx, m.getenv("PATH")) })
	m.builtIn = sync.OnceValue(func() error {
		bwrap := confine.Find("bwrap", m.getenv("PATH"))
		if confine.CanMount(ctx) || bwrap != "" && tryBubblewrap(ctx, bwrap) == nil { // AppArmor may allow only that one
			return nil
		}
		return fault.New(fault.Failed, "programs here may not mount in a user namespace").
			WithHint("install bubblewrap, and let it make user namespaces, which a container or AppArmor may withhold")
	})
	return m
}

// Getenv returns what looks a variable up in an environment.
func Getenv(env []string) func(string) string {
	return func(name string) string {
		for _, variable := range slices.Backward(env) {
			if value, ok := strings.CutPrefix(variable, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func probeBubblewrap(ctx context.Context, searchPath string) error {
	if runtime.GOOS != "linux" {
		return nil
	}
	bwrap := confine.Find("bwrap", searchPath)
	if bwrap == "" || confine.Find("socat", searchPath) == "" {
		return fault.New(fault.Failed, "bwrap or socat is not on the PATH").
			WithHint("install the packages bubblewrap and socat")
	}
	return tryBubblewrap(ctx, bwrap)
}

func tryBubblewrap(ctx context.Context, bwrap string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	const args = "--ro-bind / / --dev /dev --unshare-user --unshare-net --unshare-pid --proc /proc /bin/sh -c :"
	if out, err := exec.CommandContext(ctx, bwrap, strings.Fields(args)...).CombinedOutput(); err != nil {
		return fault.New(fault.Failed, "bubblewrap cannot start: %s", text.Line(fmt.Sprint(string(out), " ", err), 200)).
			WithHint("let it make user namespaces, which a container or AppArmor may withhold")
	}
	return nil
}

// Lacks says why a kind of sandbox is not to be had, with the fix. It is nil if it is.
func (m Machine) Lacks(kind agent.Sandbox) error {
	switch {
	case kind == agent.NoSandbox:
		return fault.New(fault.Failed, "its args in the config take the flag that would set one up").
			WithHint("move those settings to its own settings file")
	case kind == agent.Bubblewrap:
		return m.bubblewrap()
	case kind == agent.BuiltIn:
		return m.builtIn()
	case !m.deps.Config.Confine:
		return fault.New(fault.Failed, "the config has `confine: false`").WithHint("remove that line")
	}
	return m.ours()
}

// Program returns the agent of a name, as wide as a sandbox here can hold it.
func (m Machine) Program(name string) (headless.Program, error) {
	p, err := m.deps.Config.Agent(name)
	kind := p.Sandbox()
	p.Wide = (kind == agent.Bubblewrap || kind == agent.OurSandbox) && m.Lacks(kind) == nil
	p.APIKey = p.KeyIn(m.getenv)
	return p, err
}

// Terms returns those of a request here. last may be nil.
func (m Machine) Terms(request approval.AgentRequest, last *approval.AgentTerms) (approval.AgentTerms, error) {
	var probing sync.WaitGroup // beside the probes of the programs' own sandboxes
	probing.Go(func() { _ = m.Lacks(agent.OurSandbox) })
	terms, err := request.Terms(m.Program, last)
	probing.Wait()
	if err != nil {
		return terms, err
	}
	terms.Unconfined = m.Lacks(agent.OurSandbox) != nil
	terms.Writable = m.deps.Config.WritablePaths(m.deps.Paths.Home)
	return terms.WithDefaultCost(m.deps.Config.MaxCost), nil
}

// Keeps fails if work here would go beyond what was approved, perhaps in another environment.
func (m Machine) Keeps(terms approval.AgentTerms) error {
	const again = "or approve the plan for its agent again"
	var lacks error
	if !terms.Unconfined {
		lacks = m.ours()
	}
	for _, p := range terms.Programs() {
		if p.Wide && p.Sandbox() == agent.Bubblewrap {
			lacks = errors.Join(lacks, m.bubblewrap())
		}
		if key := p.KeyIn(m.getenv); key != "" && p.APIKey == "" {
			return fault.New(fault.NotApproved, "%s would be billed to %s, which its approval does not name", p.Name, key).
				WithHint("unset that variable, %s", again)
		}
	}
	if lacks != nil {
		problem := fault.From(lacks)
		return fault.New(fault.NotApproved, "its approval counts on a sandbox, but %s", problem.Message).
			WithHint("%s, %s", problem.Hint.String(), again)
	}
	return nil
}

// Gaps finds where the sandboxes fall short for work on a root.
func (m Machine) Gaps(terms approval.AgentTerms, root string) (gaps approval.Gaps) {
	gaps.Agents = map[string]error{}
	for _, p := range terms.Programs() {
		if p.IsNarrow() || p.Sandbox() == agent.BuiltIn {
			gaps.Agents[p.Name] = m.Lacks(p.Sandbox())
		}
	}
	gaps.Unconfined = m.Lacks(agent.OurSandbox)
	gaps.Exposed = m.exposed(terms.Writable, root)
	return gaps
}

// exposed returns those of the root, the home, our state and our config that lie in a writable folder.
func (m Machine) exposed(writable []string, root string) []string {
	rules := confine.Rules{Writable: slices.Concat(
		confine.Existing(writable...), confine.Caches(m.getenv, false), confine.Temporary(m.getenv))}
	paths := []string{root, m.deps.Paths.Home, m.deps.Paths.State, m.deps.Paths.Config}
	var exposed confine.Rules
	for _, path := range paths {
		if path != "" && rules.Allows(path) && !exposed.Allows(path) {
			exposed.Writable = append(exposed.Writable, confine.Resolve(path))
		}
	}
	return exposed.Writable
}
