package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"planwatchd/internal/cli/doctor"
	"planwatchd/internal/cli/term"
)

func (a *application) doctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the installation, and give each problem's fix",
		Example: "  planwatchd doctor --notify",
	}
	a.addFlags(cmd, withJSON)
	sendTest := cmd.Flags().Bool("notify", false, "send a test notification")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		installation, err := a.findInstallation()
		if err != nil {
			return err
		}
		installation.SendTest = *sendTest
		report := doctor.Check(cmd.Context(), installation)
		err = show(a, report, func() { a.drawFindings(report.Findings) })
		return cmp.Or(err, failIf(!report.Healthy))
	}
	return cmd
}

// findInstallation gathers what doctor checks. A bad config is left for doctor to report.
func (a *application) findInstallation() (found doctor.Installation, err error) {
	found.Deps, found.ConfigErr = loadDeps()
	if found.Deps == nil {
		return found, found.ConfigErr
	}
	a.leaveDeletedFolder()
	found.Deps.Dir = a.abs(".")
	found.Root, found.InProject, err = found.Deps.FindRoot(a.dir)
	if err != nil {
		return found, err
	}
	found.Setup, err = setupOptions()
	if err != nil {
		return found, err
	}
	found.Service, err = serviceManager(found.Deps.Paths)
	if err != nil {
		a.warn(err.Error())
	}
	return found, nil
}

func (a *application) drawFindings(findings []doctor.Finding) {
	marks := map[doctor.Level]string{
		doctor.OK:      a.out.Paint(term.Green, "✓"),
		doctor.Advice:  a.out.Paint(term.Yellow, "!"),
		doctor.Problem: a.out.Paint(term.Red, "✗"),
	}
	for _, f := range findings {
		a.out.Printf("%s %-13s %s", marks[f.Level], f.Check, f.Detail)
		if f.Fix != "" {
			a.out.Printf("  %-13s fix: %s", "", f.Fix)
		}
	}
}
