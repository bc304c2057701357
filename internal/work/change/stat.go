package change

// Stat counts the lines of a patch. Its JSON is public.
type Stat struct {
	Added   int        `json:"added"`
	Removed int        `json:"removed"`
	Files   []FileStat `json:"files,omitempty"`
	// Stamp differs whenever the patch may.
	Stamp string `json:"-"`
}

// FileStat is one file of a Stat.
type FileStat struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Uncounted says why it has no lines to count, or is "".
	Uncounted string `json:"uncounted,omitempty"`
}
