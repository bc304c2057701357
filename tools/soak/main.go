// Soak kills the daemon and its runs with SIGKILL at random moments, recovers
// as a careful user would, and checks that nothing was run twice or misrecorded.
//
//	go run ./tools/soak -kills 1000
//	go run ./tools/soak -kills 200 -agent standin
//
// Every command of the generated plans appends to a witness file outside the
// project, and planwatchd's records are checked against that file. The first
// breach exits 1. A seed gives the same plans again, but not the same moments.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"planwatchd/tools/internal/rig"
)

// planTimeout bounds one plan, with all its kills.
const planTimeout = 2 * time.Minute

func main() {
	kills := flag.Int("kills", 1000, "how many kills must hit a run in flight")
	seed := flag.Uint64("seed", rand.Uint64N(1e9), "the seed of the plans")
	agent := flag.String("agent", "", "hand prose actions to a script, as `standin` or, with a cost, as claude")
	rig.Main("soak", func(ctx context.Context, r rig.Rig) error {
		if !slices.Contains([]string{"", "standin", "claude"}, *agent) { // any other name could start a real agent
			return errors.New("-agent takes standin or claude")
		}
		return r.Sandbox(func(box *rig.Sandbox) error {
			s := &soak{box: box, wantedKills: *kills, seed: *seed, agent: *agent, tally: newTally()}
			return s.run(ctx)
		})
	})
}

type soak struct {
	box         *rig.Sandbox
	wantedKills int
	seed        uint64
	agent       string // "" for plans of commands
	tally       tally
	daemon      *rig.Server
	// startDaemon uses the soak's own context, since the daemon outlives any one plan's.
	startDaemon func() error
}

func (s *soak) run(ctx context.Context) error {
	s.startDaemon = func() (err error) {
		s.daemon, err = s.box.Serve(ctx)
		return err
	}
	if err := s.installStandIns(); err != nil {
		return err
	}
	if err := s.startDaemon(); err != nil {
		return err
	}
	began := time.Now()
	fmt.Printf("Seed %d\n", s.seed)
	err := s.runPlans(ctx)
	s.tally.print()
	if err == nil {
		fmt.Printf("\nNo breach in %d kills (%v).\n", s.tally.kills.total(), time.Since(began).Round(time.Second))
	}
	return err
}

func (s *soak) runPlans(ctx context.Context) error {
	// A plan takes several kills, so more plans than this mean that the kills miss.
	mostPlans := s.wantedKills + 20
	for number := 1; s.wantsKills(); number++ {
		if number > mostPlans {
			return fmt.Errorf("only %d kills hit in %d plans", s.tally.kills.total(), mostPlans)
		}
		t, err := s.nextTrial(ctx, number)
		if err != nil {
			return err
		}
		if err := t.run(ctx); err != nil {
			return fmt.Errorf("plan %d of seed %d: %w\n%s", number, s.seed, err, t.breachReport())
		}
	}
	return nil
}

// runnable is a trial of either kind.
type runnable interface {
	run(ctx context.Context) error
	breachReport() string
}

func (s *soak) nextTrial(ctx context.Context, number int) (runnable, error) {
	if s.agent != "" {
		return s.newAgentTrial(ctx, number)
	}
	return s.newTrial(number)
}

func (s *soak) wantsKills() bool { return s.tally.kills.total() < s.wantedKills }
