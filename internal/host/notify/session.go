package notify

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/godbus/dbus/v5"
)

// connect joins the session bus for as long as ctx lasts. It dials the socket
// itself because godbus has no deadline for that, may launch a new bus, and
// changes the environment of the process.
func connect(ctx context.Context) (*dbus.Conn, error) {
	address := os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	err := fmt.Errorf("the address %q names no local socket", address)
	for _, path := range busSockets(address, os.Getenv("XDG_RUNTIME_DIR")) {
		var socket net.Conn
		socket, err = new(net.Dialer).DialContext(ctx, "unix", path)
		if err != nil {
			continue
		}
		// Closing the socket is the only thing that interrupts authentication,
		// or a write to a bus that has stopped reading.
		context.AfterFunc(ctx, func() { socket.Close() })
		return handshake(socket)
	}
	return nil, err
}

func handshake(socket net.Conn) (*dbus.Conn, error) {
	bus, err := dbus.NewConn(socket)
	if err != nil {
		return nil, err
	}
	err = bus.Auth(nil)
	if err == nil {
		err = bus.Hello()
	}
	if err != nil {
		bus.Close()
		return nil, err
	}
	return bus, nil
}

// busSockets lists the sockets that a D-Bus address names, in the order to try
// them. With no address, the bus is in the user's runtime folder.
func busSockets(address, runtimeDir string) []string {
	if address == "" || strings.HasPrefix(address, "autolaunch:") {
		return []string{cmp.Or(runtimeDir, fmt.Sprintf("/run/user/%d", os.Getuid())) + "/bus"}
	}
	var sockets []string
	for entry := range strings.SplitSeq(address, ";") {
		params, ok := strings.CutPrefix(entry, "unix:")
		if !ok {
			continue
		}
		for param := range strings.SplitSeq(params, ",") {
			key, escaped, _ := strings.Cut(param, "=")
			value, err := dbus.UnescapeBusAddressValue(escaped)
			if err != nil {
				continue
			}
			switch key {
			case "path":
				sockets = append(sockets, value)
			case "abstract":
				sockets = append(sockets, "@"+value)
			}
		}
	}
	return sockets
}
