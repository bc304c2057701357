package main

import (
	"net/http"
	"path/filepath"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
)

func secondAgent(t *trial) {
	command := t.prepareHandover() + "," + string(agent.Codex)
	t.tools = driverOf(agent.Codex).Tools
	codexTurns := make(chan mockmodel.Turn, 3)
	for _, turn := range t.answerWith("right") {
		codexTurns <- turn
	}
	close(codexTurns)
	t.Model.On(handoverGoal).ThenAlways(func(request mockmodel.Request) mockmodel.Reply {
		if strings.Contains(request.Text, "You are Codex") {
			if turn, isLeft := <-codexTurns; isLeft {
				return turn(request)
			}
		}
		return mockmodel.Reply{Status: http.StatusTooManyRequests}
	})
	output, err := t.Shell(command)
	t.must(err)
	t.printed(output, string(t.Driver.Name)+" has met a usage limit", "codex, attempt 1 of 1", "1 verified")
	t.require(t.read(filepath.Join(t.Project, "answer.txt")) == "right\n", "the answer has not landed")
	t.requireNoFailure()
}
