package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/rules/ledger"
)

// Session is what we have noted of one agent session, whichever roots it works in. These are bare
// files, one for each fact, since hooks run side by side and have no time for a lock or a durable
// write. So no write returns an error, and a fact that is lost costs one message at most.
type Session struct{ store, dir string }

// Session returns the notes on a session. For the id "" it has none, and takes none.
func (s Store) Session(id string) Session {
	if id == "" {
		return Session{}
	}
	return Session{s.sessionsDir(), filepath.Join(s.sessionsDir(), hash(id))}
}

func (s Store) sessionsDir() string { return filepath.Join(s.dir, "sessions") }

func processFile(id procid.ID) string {
	return "process-" + hash(fmt.Sprint(id.PID, " ", id.Start, " ", id.Boot))
}

// SessionIn returns the session whose hooks last ran under a process, or the zero one.
func (s Store) SessionIn(process procid.ID) ledger.Session {
	id, _ := os.ReadFile(filepath.Join(s.sessionsDir(), processFile(process)))
	if session := s.Session(string(id)).Location().Session; session.Process.Is(process) {
		return session
	}
	return ledger.Session{}
}

// ForgetSessions drops the notes on sessions that have not begun or ended a turn since a time.
func (s Store) ForgetSessions(since time.Time) {
	entries, _ := os.ReadDir(s.sessionsDir())
	for _, entry := range entries {
		path := filepath.Join(s.sessionsDir(), entry.Name())
		info, err := os.Stat(filepath.Join(path, turnFile))
		if err != nil {
			info, err = entry.Info()
		}
		if err == nil && info.ModTime().Before(since) {
			_ = os.RemoveAll(path)
		}
	}
}

// Location is a session with the roots of the folders that it has open, its current one first.
type Location struct {
	Session ledger.Session `json:"session"`
	Roots   []string       `json:"roots"`
}

// Location returns what the session's last hook noted, or the zero value.
func (s Session) Location() (w Location) {
	_ = json.Unmarshal(s.read("whereabouts"), &w)
	return w
}

// SetLocation notes where the session is, and that it is the latest to be at work in its process.
func (s Session) SetLocation(w Location) {
	data, _ := json.Marshal(w) // strings and numbers always encode
	s.put("whereabouts", data)
	if w.Session.Process.Known() && s.dir != "" {
		replaceIfChanged(filepath.Join(s.store, processFile(w.Session.Process)), []byte(w.Session.ID))
	}
}

// AddRoot notes a root in which the session has come to own a plan.
func (s Session) AddRoot(root string) { s.put("root-"+hash(root), []byte(root)) }

// Roots returns the roots in which the session has owned a plan.
func (s Session) Roots() (roots []string) {
	for _, data := range s.readAll("root-") {
		roots = append(roots, string(data))
	}
	return roots
}

const turnFile = "turn"

// SetTurn notes that the session has just been heard from, and whether it is between a prompt and its stop hook.
// It does nothing for a session without hooks, whose turn would never end.
func (s Session) SetTurn(midTurn bool) {
	if s.read("whereabouts") == nil {
		return
	}
	f, err := os.OpenFile(filepath.Join(s.dir, turnFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	state := "0"
	if midTurn {
		state = "1"
	}
	_, _ = f.WriteString(state) // one byte in place, so that nobody reads it half written
}

// Turn returns what SetTurn noted. Its time is the file system's, like that of a plan.
func (s Session) Turn() ledger.Turn {
	state := s.read(turnFile)
	info, err := os.Stat(filepath.Join(s.dir, turnFile))
	if state == nil || err != nil {
		return ledger.Turn{}
	}
	heard := info.ModTime()
	if now := time.Now(); heard.After(now) { // the clock has stepped back, so the silence is timed from here
		heard = now
		_ = os.Chtimes(filepath.Join(s.dir, turnFile), now, now) // otherwise the next look does
	}
	return ledger.Turn{Begun: string(state) == "1", Heard: heard}
}

// SetReportPending notes that the session has lost its context at a moment when we could not speak.
func (s Session) SetReportPending() { s.put("owed", []byte("report")) }

// PopPendingReport reports whether a report is owed, and notes that it no longer is.
func (s Session) PopPendingReport() bool {
	return s.dir != "" && os.Remove(filepath.Join(s.dir, "owed")) == nil
}

// KnownText is a plan as a session believes it to be.
type KnownText struct {
	Root string `json:"root"`
	Path string `json:"path"`
	Data []byte `json:"data"`
}

func (k KnownText) file() string { return "text-" + hash(filepath.Join(k.Root, k.Path)) }

// SetKnownText notes the text of a plan that the session has written, or has been given.
func (s Session) SetKnownText(k KnownText) {
	data, _ := json.Marshal(k) // strings and bytes always encode
	s.put(k.file(), data)
}

// KnownTexts returns what SetKnownText noted.
func (s Session) KnownTexts() (texts []KnownText) {
	for _, data := range s.readAll("text-") {
		var k KnownText
		if json.Unmarshal(data, &k) == nil {
			texts = append(texts, k)
		}
	}
	return texts
}

// ForgetKnownText drops one of KnownTexts.
func (s Session) ForgetKnownText(k KnownText) { _ = os.Remove(filepath.Join(s.dir, k.file())) }

func (s Session) read(name string) []byte {
	if s.dir == "" {
		return nil
	}
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return data
}

func (s Session) readAll(prefix string) (contents [][]byte) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if data := s.read(entry.Name()); len(data) > 0 {
			contents = append(contents, data)
		}
	}
	return contents
}

func (s Session) put(name string, data []byte) {
	if s.dir != "" {
		replaceIfChanged(filepath.Join(s.dir, name), data)
	}
}

// replaceIfChanged is replace for a file that is not worth an error, and seldom changes.
func replaceIfChanged(path string, data []byte) {
	if !holds(path, data) {
		_ = replace(path, data)
	}
}
