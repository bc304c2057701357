package headless

import "planwatchd/internal/agent"

func newDialect(agent.Dialect) dialect { return nil }
