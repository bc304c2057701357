// Package notifytest runs a notification server on a private bus, so that tests
// can see what a desktop would have shown.
package notifytest

import (
	"slices"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"

	"planwatchd/internal/host/notify"
)

const (
	name = "org.freedesktop.Notifications"
	path = "/org/freedesktop/Notifications"
)

// Server records the notices that it is sent.
type Server struct {
	// Address is the value for DBUS_SESSION_BUS_ADDRESS.
	Address string

	testOver <-chan struct{}

	mu      sync.Mutex
	notices []notify.Notice
	markup  bool
	hung    bool
}

// Start runs a server until the test ends. Like most real ones, it says that
// it reads bodies as markup.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{Address: StartBus(t), testOver: t.Context().Done(), markup: true}
	bus, err := dbus.Connect(s.Address)
	if err != nil {
		t.Fatalf("connect to the private bus: %v", err)
	}
	t.Cleanup(func() { bus.Close() })
	if err := bus.Export(methods{s}, path, name); err != nil {
		t.Fatalf("export %s: %v", name, err)
	}
	if _, err := bus.RequestName(name, dbus.NameFlagDoNotQueue); err != nil {
		t.Fatalf("own %s: %v", name, err)
	}
	return s
}

// Notices returns what has arrived so far, as it was sent: markup in a body is
// still escaped.
func (s *Server) Notices() []notify.Notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notices)
}

// Hang leaves every later call unanswered and unrecorded.
func (s *Server) Hang() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hung = true
}

// DisableMarkup makes the server say that it shows bodies literally.
func (s *Server) DisableMarkup() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.markup = false
}

// answer runs reply under the lock, unless the server hangs.
func (s *Server) answer(reply func()) {
	s.mu.Lock()
	if s.hung {
		s.mu.Unlock()
		<-s.testOver
		return
	}
	defer s.mu.Unlock()
	reply()
}

// methods is the part of a Server that the bus may call.
type methods struct{ server *Server }

func (m methods) GetCapabilities() ([]string, *dbus.Error) {
	capabilities := []string{"body"}
	m.server.answer(func() {
		if m.server.markup {
			capabilities = append(capabilities, "body-markup")
		}
	})
	return capabilities, nil
}

// Notify ignores the application, the id to replace, the icon, the buttons and the expiry.
func (m methods) Notify(
	_ string, _ uint32, _, title, body string, _ []string, hints map[string]dbus.Variant, _ int32,
) (uint32, *dbus.Error) {
	const critical = byte(2)
	var id uint32
	m.server.answer(func() {
		n := notify.Notice{Title: title, Body: body, Urgent: hints["urgency"].Value() == critical}
		m.server.notices = append(m.server.notices, n)
		id = uint32(len(m.server.notices))
	})
	return id, nil
}
