package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/version"
	"planwatchd/internal/cli/manpage"
)

func (a *application) man() *cobra.Command {
	return &cobra.Command{
		Use:               "man DIR",
		Short:             "Write the man pages to a folder",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolders,
		Example:           "  planwatchd man ~/.local/share/man/man1",
		RunE: func(cmd *cobra.Command, args []string) error {
			date, err := manDate()
			if err != nil {
				return err
			}
			dir := a.abs(args[0])
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return err
			}
			for _, page := range manpage.Pages(cmd.Root(), version.String(), date) {
				if err := os.WriteFile(filepath.Join(dir, page.File), []byte(page.Roff), 0o666); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// manDate is today, unless a reproducible build has set SOURCE_DATE_EPOCH.
func manDate() (time.Time, error) {
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		return time.Now(), nil
	}
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	if err != nil {
		return time.Time{}, fault.New(fault.Failed, "SOURCE_DATE_EPOCH is %q, which is not a number", epoch).
			WithHint("set it to the seconds since 1970, or unset it")
	}
	return time.Unix(seconds, 0).UTC(), nil
}
