// Planwatchd keeps coding agents' Markdown plans true, runs their approved
// commands, and hands the next session what it needs.
package main

import (
	"os"

	"planwatchd/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
