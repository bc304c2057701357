package runs

import (
	"context"
	"io"
	"os"

	"planwatchd/internal/app"
	"planwatchd/internal/view"
)

// Logs is the end of a run's output.
type Logs struct {
	Run       view.Run `json:"run"`
	Output    string   `json:"output"`
	Truncated bool     `json:"truncated"`
}

// LogsOf returns at most the last limit bytes of a run's output.
func LogsOf(ctx context.Context, deps *app.Deps, root string, id int, limit int64) (Logs, error) {
	r, err := Find(ctx, deps, root, id)
	if err != nil {
		return Logs{}, err
	}
	output, start := ReadLog(r.Log, -limit)
	return Logs{r, string(output), start > 0}, nil
}

// ReadLog reads a log from an offset, which if negative counts from the end.
// A log that does not exist yet is empty.
func ReadLog(path string, offset int64) (output []byte, start int64) {
	f, err := os.Open(path)
	if err != nil {
		return nil, max(offset, 0)
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	start = offset
	if offset < 0 {
		start = max(0, size+offset)
	}
	output, _ = io.ReadAll(io.NewSectionReader(f, start, max(0, size-start)))
	return output, start
}
