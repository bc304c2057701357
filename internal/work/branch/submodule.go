package branch

import (
	"context"
	"path"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/work/delta"
)

func isGitlink(entry string) bool { return strings.HasPrefix(entry, "160000 ") }

// checkSubmodules refuses changes inside a submodule. Git would replace it by those few plain files.
func (b *branch) checkSubmodules(ctx context.Context, files []delta.File) error {
	declared, _, err := b.LookUp(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if err != nil {
		return err
	}
	submodules := map[string]bool{} // one that has only been staged is not in the tip
	for setting := range strings.SplitSeq(declared, "\x00") {
		_, folder, _ := strings.Cut(setting, "\n")
		submodules[folder] = true
	}
	for name, entry := range b.atTip {
		submodules[name] = isGitlink(entry)
		for folder := path.Dir(name); folder != "." && declared != ""; folder = path.Dir(folder) {
			delete(submodules, folder) // it holds plain files, whatever .gitmodules still says
		}
	}
	for _, f := range files {
		for folder := f.Path; folder != "." && folder != "/"; folder = path.Dir(folder) {
			if submodules[folder] {
				return fault.New(fault.Unsupported, "cannot commit %s: it is in the submodule %s, which is another repository",
					text.Escape(f.Path), text.Escape(folder)).
					WithHint("the change is in %s; copy it to the submodule and commit it there, or run without --branch",
						text.Escape(b.Dir))
			}
		}
	}
	return nil
}
