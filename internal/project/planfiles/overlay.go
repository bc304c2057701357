package planfiles

import (
	"bytes"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// inPlace returns another tool's plan as it reads with its companion file, and with the overlay
// from our state. That is f itself if it was read with the same, and for a plan of ours.
func (w Workspace) inPlace(f *File) *File {
	if f == nil || !f.Plan.Format.MarkersOnly || f.Data == nil {
		return f
	}
	placed := *f
	name := f.Plan.Format.Name
	if companion := w.readSmall(format.CompanionOf(name, f.Path)); !bytes.Equal(f.Location().Companion, companion) {
		placed.Document = format.ParseAt(name, f.Data, format.Location{Path: f.Path, Companion: companion})
	}
	if w.Overlay != nil && placed.Plan.Valid() {
		placed.Document = placed.WithOverlay(w.Overlay(&placed))
	}
	if placed.Document == f.Document {
		return f
	}
	return &placed
}

// readSmall returns the content of a regular file in the root, or nil if path is "" or it cannot be read.
func (w Workspace) readSmall(path string) []byte {
	if path == "" {
		return nil
	}
	target, err := w.Resolve(path)
	if err != nil {
		return nil
	}
	data, _, _ := safefile.Read(target, plan.MaxBytes)
	return data
}

// CheckUnsealed returns an error if a plan's tool keeps a hash of it, which any write of ours would break.
func (w Workspace) CheckUnsealed(f *File) error {
	seal := format.SealOf(f.Plan.Format, f.Path)
	if seal == "" || !w.Exists(seal) {
		return nil
	}
	return fault.New(fault.Conflict, "%s is sealed with a hash in %s, so %s would reject any edit of ours",
		f.Path, seal, f.Plan.Format.Title).
		WithHint("nothing was changed; edit and attest it with that tool, or delete the seal")
}
