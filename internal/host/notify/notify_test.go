package notify_test

import (
	"context"
	"net"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/host/notify"
	"planwatchd/internal/host/notify/notifytest"
)

func TestTextStaysText(t *testing.T) {
	type notice = notify.Notice
	tests := []struct {
		name       string
		noMarkup   bool
		send, want notice
	}{
		{
			name: "urgent, with lines",
			send: notice{Title: "计划 failed", Body: "one\r\ntwo", Urgent: true},
			want: notice{Title: "计划 failed", Body: "one\ntwo", Urgent: true},
		},
		{
			name: "markup is escaped in the body only",
			send: notice{Title: "<b>a</b>", Body: "<b>a</b> &amp;"},
			want: notice{Title: "<b>a</b>", Body: "&lt;b&gt;a&lt;/b&gt; &amp;amp;"},
		},
		{
			name:     "a server without markup gets no entities",
			noMarkup: true,
			send:     notice{Body: "a && <b>"},
			want:     notice{Body: "a && <b>"},
		},
		{
			name: "bytes that D-Bus rejects",
			send: notice{Title: "a\x00\nb", Body: "\xff\x1b[2J"},
			want: notice{Title: `a\x00 b`, Body: `\xff\x1b[2J`},
		},
		{
			name: "long text is cut between characters and entities",
			send: notice{Title: strings.Repeat("é", 1000), Body: strings.Repeat("&", 1<<20)},
			want: notice{Title: strings.Repeat("é", 119) + "…", Body: strings.Repeat("&amp;", 599) + "…"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			server := notifytest.Start(t)
			t.Setenv("DBUS_SESSION_BUS_ADDRESS", server.Address)
			if tt.noMarkup {
				server.DisableMarkup()
			}
			if err := notify.Probe(t.Context()); err != nil {
				t.Fatal(err)
			}
			if err := notify.Send(t.Context(), tt.send); err != nil {
				t.Fatal(err)
			}
			if got := server.Notices(); !slices.Equal(got, []notice{tt.want}) {
				t.Errorf("got %+v, want %+v", got, tt.want)
			}
		})
	}
}

func TestFailuresEndInTimeAndSayWhy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("notices go over D-Bus only on Linux")
	}
	tests := []struct {
		name, want string
		address    func(*testing.T) string
	}{
		{"no bus", "cannot use the session bus", func(*testing.T) string { return "autolaunch:" }},
		{"no local socket", "names no local socket", func(*testing.T) string { return "disabled:" }},
		{"no server", "cannot use the notification server", func(t *testing.T) string { return notifytest.StartBus(t) }},
		{"silent bus", "the session bus did not answer", silentSocket},
		{"hung server", "the notification server did not answer", func(t *testing.T) string {
			server := notifytest.Start(t)
			server.Hang()
			return server.Address
		}},
	}
	calls := map[string]func(context.Context) error{
		"Probe": notify.Probe,
		"Send":  func(ctx context.Context) error { return notify.Send(ctx, notify.Notice{Title: "a"}) },
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
			t.Setenv("DBUS_SESSION_BUS_ADDRESS", tt.address(t))
			for name, call := range calls {
				if err := call(t.Context()); err == nil || !strings.Contains(err.Error(), tt.want) || fault.From(err).Hint.String() == "" {
					t.Errorf("%s: got %#v, want %q and a hint", name, err, tt.want)
				}
			}
		})
	}
}

// silentSocket returns the address of a socket that connects and never speaks.
func silentSocket(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "bus")
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return "unix:path=" + path
}
