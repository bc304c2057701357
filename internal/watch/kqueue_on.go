//go:build darwin || noleases

package watch

// The build tag noleases has Linux take the same care as macOS must.
const usesKqueue = true
