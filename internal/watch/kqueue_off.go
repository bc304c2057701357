//go:build !darwin && !noleases

package watch

const usesKqueue = false
