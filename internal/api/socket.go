package api

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/work/confine"
)

// Listen opens the socket for this user alone. The caller holds the daemon's
// lock, so a socket that is already there is a dead daemon's.
func Listen(path string) (net.Listener, error) {
	if err := makePrivateDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return sameUserListener{listener}, nil
}

func makePrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	link, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if !isOurs(link) || !isOurs(info) || info.Mode()&fs.ModeSticky != 0 {
		return fault.New(fault.BadState, "the socket's folder %s is shared, or belongs to another user", dir).
			WithHint("remove it, or set PLANWATCHD_HOME to a folder of your own")
	}
	return os.Chmod(dir, 0o700)
}

func isOurs(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

// sameUserListener accepts only this user's connections.
type sameUserListener struct{ *net.UnixListener }

func (l sameUserListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if isSameUser(conn) {
			return conn, nil
		}
		conn.Close()
	}
}

func isSameUser(conn *net.UnixConn) (same bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) {
		uid, err := peerUID(int(fd))
		same = err == nil && uid == os.Getuid()
	})
	return same && err == nil
}

// confinedPeer is the key under which a connection's context has the socket's path, if its peer is confined.
type confinedPeer struct{}

func notePeer(ctx context.Context, conn net.Conn) context.Context {
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return ctx
	}
	isConfined := true
	if raw, err := unixConn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { isConfined = confine.IsPeerConfined(int(fd)) }) // else it stays true
	}
	if isConfined {
		return context.WithValue(ctx, confinedPeer{}, conn.LocalAddr().String())
	}
	return ctx
}

// refuseConfined keeps a confined check or agent from having the daemon do what it may not do itself.
func refuseConfined(ctx context.Context) error {
	if socket, isConfined := ctx.Value(confinedPeer{}).(string); isConfined {
		return fault.New(fault.Sandboxed, "permission denied: %s: a confined check or agent may only read", socket).
			WithHint("only `confine: false` in the config lifts that")
	}
	return nil
}
