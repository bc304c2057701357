package api

import (
	"testing"

	"planwatchd/internal/app"
)

func TestAStalledSubscriberIsCutOffAndTheOthersSeeEverything(t *testing.T) {
	var hub Hub
	stalled, _ := hub.subscribe()
	reader, _ := hub.subscribe()
	for i := range backlog + 10 {
		hub.Publish(app.Event{Type: app.PlanChanged})
		if _, open := <-reader; !open {
			t.Fatalf("the reader was cut off at event %d", i)
		}
	}
	seen := 0
	for range stalled {
		seen++
	}
	if seen != backlog {
		t.Errorf("the stalled subscriber got %d events before the end of its stream", seen)
	}
}
