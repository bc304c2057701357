package planfiles

import (
	"bytes"
	"slices"
	"sync"
	"weak"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// LastParse saves a long-lived process from parsing the same bytes for request after request.
// It keeps no memory from the collector, and is safe for concurrent use.
type LastParse struct {
	mu  sync.Mutex
	doc weak.Pointer[format.Document]
}

// parse returns a document with a plan of its own. l may be nil. For a plan of ours, data and path decide kind.
func (l *LastParse) parse(kind plan.FormatName, data []byte, path string) *format.Document {
	if l == nil {
		return format.ParseAt(kind, data, format.Location{Path: path})
	}
	l.mu.Lock()
	doc := l.doc.Value()
	l.mu.Unlock()
	if doc == nil || doc.Location().Path != path || !bytes.Equal(doc.Data, data) {
		doc = format.ParseAt(kind, data, format.Location{Path: path})
		if doc.Plan.Format.MarkersOnly { // an overlay is yet to be laid over it
			return doc
		}
		l.mu.Lock()
		l.doc = weak.Make(doc)
		l.mu.Unlock()
	}
	own := *doc
	own.Plan = doc.Plan.Clone()
	own.Plan.Diagnostics = slices.Clone(doc.Plan.Diagnostics)
	return &own
}
