package handover

import (
	"cmp"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/fault"
)

// Request is what a command line says about handing prose to an agent. The zero value hands over nothing.
type Request struct {
	Name string
	// Guard is nil where --check was not given.
	Guard *string
	Caps  Caps
	// CapsStand keeps the caps for later runs that name none.
	CapsStand bool
}

// Terms fills in what a request leaves out from the last approval, which may be nil. Its guard
// stays, so that none is dropped by an oversight. So do the caps that `approve` set for the same agent.
func (r Request) Terms(program headless.Program, last *Approval) (terms Terms, capsStand bool, err error) {
	terms = Terms{Program: program, Caps: r.Caps}
	capsStand = r.CapsStand
	if r.Guard != nil {
		terms.Guard = *r.Guard
	} else if last != nil {
		terms.Guard = last.Guard
	}
	if last != nil && last.CapsStand && last.Program.Name == program.Name && !r.CapsStand {
		terms.MaxTime = cmp.Or(terms.MaxTime, last.MaxTime)
		terms.MaxCost = cmp.Or(terms.MaxCost, last.MaxCost)
		capsStand = true
	}
	if terms.MaxCost > 0 && !program.ReportsMoney() {
		err = fault.New(fault.Usage, "--max-cost needs an agent that reports money, and %s does not", program.Name).
			WithHint("bound it with --max-time, and with attempts and agent_timeout in the config")
	}
	return terms, capsStand, err
}
