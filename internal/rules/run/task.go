package run

import (
	"maps"

	"planwatchd/internal/plan"
)

// shareEvidence gives the steps of a task the evidence of the one that stood for it.
func (d *Decision) shareEvidence(p *plan.Plan) {
	for index, known := range maps.Clone(d.Evidence) {
		step := d.Attempts.Of(p.Nodes[index])
		if step == nil {
			continue
		}
		for _, key := range step.Covers {
			if n := p.Node(key); n != nil {
				d.Evidence[n.Index] = known
			}
		}
	}
}
