package notify

import (
	"context"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"planwatchd/internal/base/fault"
)

// From the Desktop Notifications Specification.
const (
	serverName = "org.freedesktop.Notifications"
	serverPath = "/org/freedesktop/Notifications"

	urgencyNormal   byte   = 1
	urgencyCritical byte   = 2
	replaceNothing  uint32 = 0
	defaultExpiry   int32  = -1
)

func sendBus(ctx context.Context, n Notice) error {
	return withServer(ctx, func(server dbus.BusObject, capabilities []string) error {
		// A server without markup would show the entities, and no server
		// parses the title.
		if slices.Contains(capabilities, "body-markup") {
			n.Body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(n.Body)
		}
		icon := "dialog-information"
		urgency := urgencyNormal
		if n.Urgent {
			icon = "dialog-error"
			urgency = urgencyCritical
		}
		var actions []string
		hints := map[string]dbus.Variant{"urgency": dbus.MakeVariant(urgency)}
		return server.CallWithContext(ctx, serverName+".Notify", 0,
			"planwatchd", replaceNothing, icon, n.Title, n.Body, actions, hints, defaultExpiry).Err
	})
}

func probeBus(ctx context.Context) error {
	return withServer(ctx, func(dbus.BusObject, []string) error { return nil })
}

// withServer calls use once the notification server has answered. Each call has
// its own connection, so a desktop that restarts needs no special handling.
func withServer(ctx context.Context, use func(server dbus.BusObject, capabilities []string) error) error {
	bus, err := connect(ctx)
	if err != nil {
		return unreachable(ctx, "the session bus", err).
			WithHint("run planwatchd in a desktop session, or set `notify: false` in its config")
	}
	defer bus.Close()

	server := bus.Object(serverName, serverPath)
	var capabilities []string
	err = server.CallWithContext(ctx, serverName+".GetCapabilities", 0).Store(&capabilities)
	if err == nil {
		err = use(server, capabilities)
	}
	if err != nil {
		return unreachable(ctx, "the notification server", err).
			WithHint("start or restart one, such as dunst or mako, or set `notify: false` in planwatchd's config")
	}
	return nil
}

// unreachable reports a timeout if ctx has ended, because err then only says that we closed the connection.
func unreachable(ctx context.Context, peer string, err error) *fault.Error {
	if ctx.Err() != nil {
		return fault.New(fault.Failed, "%s did not answer in time", peer)
	}
	return fault.New(fault.Unsupported, "cannot use %s: %v", peer, err)
}
