package launchd_test

import (
	"reflect"
	"testing"

	"howett.net/plist"

	"planwatchd/packaging/launchd"
)

func TestPlistReadsBack(t *testing.T) {
	type job struct {
		ProcessType                    string
		Label, StandardErrorPath       string
		ProgramArguments               []string
		EnvironmentVariables           map[string]string
		KeepAlive                      map[string]bool
		RunAtLoad, AbandonProcessGroup bool
		ThrottleInterval               int
	}
	const odd = "/a b/<&>/\"it's\"/%h $x {{y}}/é\n"
	agent := launchd.Agent{Executable: odd + "bin", LogFile: odd + "log", Env: map[string]string{"PATH": odd, "A": "b"}}
	rendered, err := agent.Render()
	if err != nil {
		t.Fatal(err)
	}
	var got job
	if format, err := plist.Unmarshal([]byte(rendered), &got); err != nil || format != plist.XMLFormat {
		t.Fatalf("format %d, error %v:\n%s", format, err, rendered)
	}
	want := job{
		Label:                launchd.Label,
		StandardErrorPath:    agent.LogFile,
		ProgramArguments:     []string{agent.Executable, "serve", "--log-file", agent.LogFile},
		EnvironmentVariables: agent.Env,
		KeepAlive:            map[string]bool{"SuccessfulExit": false},
		RunAtLoad:            true,
		AbandonProcessGroup:  true,
		ThrottleInterval:     2,
		ProcessType:          "Interactive",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
