expect() {
	[ "$1" = "$2" ] && echo "ok: $2" && return
	echo "error: got '$1', want '$2'"
	exit 1
}
