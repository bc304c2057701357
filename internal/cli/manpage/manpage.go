// Package manpage writes commands' help as man pages. cobra's own generator brings
// a Markdown renderer and a YAML library, which every hook would have to initialise.
package manpage

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Page is the man page of one command.
type Page struct{ File, Roff string }

// Pages returns the pages of a command and of all that its help lists.
func Pages(cmd *cobra.Command, version string, date time.Time) []Page {
	pages := []Page{{File: nameOf(cmd) + ".1", Roff: render(cmd, version, date)}}
	for _, sub := range listed(cmd) {
		pages = append(pages, Pages(sub, version, date)...)
	}
	return pages
}

func nameOf(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func listed(cmd *cobra.Command) (subs []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() && !sub.IsAdditionalHelpTopicCommand() {
			subs = append(subs, sub)
		}
	}
	return subs
}

func render(cmd *cobra.Command, version string, date time.Time) string {
	cmd.InitDefaultHelpFlag()
	program := cmd.Root().Name()
	var b strings.Builder
	fmt.Fprintf(&b, ".TH %q 1 %q %q %q\n.nh\n.ad l\n",
		strings.ToUpper(nameOf(cmd)), date.Format(time.DateOnly), program+" "+version, program+" manual")
	section := func(title, body string) {
		if body != "" {
			b.WriteString(".SH " + title + "\n" + body)
		}
	}
	section("NAME", line(nameOf(cmd)+" - "+cmd.Short))
	section("SYNOPSIS", bold(cmd.UseLine())+"\n")
	description := cmd.Long
	if description == "" {
		description = cmd.Short
	}
	section("DESCRIPTION", paragraphs(description))
	section("OPTIONS", options(cmd.NonInheritedFlags()))
	section("OPTIONS INHERITED FROM PARENT COMMANDS", options(cmd.InheritedFlags()))
	if cmd.Example != "" {
		section("EXAMPLE", verbatim(cmd.Example))
	}
	section("SEE ALSO", related(cmd))
	return b.String()
}

// paragraphs fills the text, except for paragraphs with indented lines, which are lists or tables.
func paragraphs(text string) string {
	var parts []string
	for paragraph := range strings.SplitSeq(strings.Trim(text, "\n"), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			parts = append(parts, verbatim(paragraph))
		} else {
			parts = append(parts, lines(paragraph))
		}
	}
	return strings.Join(parts, ".PP\n")
}

func options(flags *pflag.FlagSet) string {
	var b strings.Builder
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		b.WriteString(".TP\n")
		if flag.Shorthand != "" {
			b.WriteString(bold("-"+flag.Shorthand) + ", ")
		}
		b.WriteString(bold("--" + flag.Name))
		value, usage := pflag.UnquoteUsage(flag)
		if value != "" {
			b.WriteString(` \fI` + escape(value) + `\fP`)
		}
		switch flag.DefValue {
		case "", "false", "0", "0s", "[]":
		default:
			usage += " (default " + flag.DefValue + ")"
		}
		b.WriteString("\n" + lines(usage))
	})
	return b.String()
}

func related(cmd *cobra.Command) string {
	commands := listed(cmd)
	if cmd.HasParent() {
		commands = append([]*cobra.Command{cmd.Parent()}, commands...)
	}
	var names []string
	for _, other := range commands {
		names = append(names, bold(nameOf(other))+"(1)")
	}
	if len(names) == 0 {
		return ""
	}
	return strings.Join(names, ",\n") + "\n"
}

func verbatim(text string) string { return ".EX\n" + lines(text) + ".EE\n" }

func lines(text string) string {
	var b strings.Builder
	for each := range strings.SplitSeq(text, "\n") {
		b.WriteString(line(each))
	}
	return b.String()
}

// line keeps text that starts with a dot from being taken for a request.
func line(text string) string {
	if strings.HasPrefix(text, ".") {
		return `\&` + escape(text) + "\n"
	}
	return escape(text) + "\n"
}

func bold(text string) string { return `\fB` + escape(text) + `\fP` }

// escape keeps the characters that roff would obey or prettify, so that a command can be copied from the page.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
}
