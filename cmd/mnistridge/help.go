package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flagGroup is a heading in a command's help, and the flags under it in their order.
type flagGroup struct{ title, flags string }

var (
	resultFlags  = &flagGroup{"Results", "output plots arrays confusion json verify scores proba id top"}
	machineFlags = &flagGroup{"Machine and profiles", "threads kernel max-memory cpuprofile memprofile trace"}
	otherFlags   = &flagGroup{title: "Other flags"}

	flagGroups = []*flagGroup{
		{"Columns", "label labels regress classify columns drop categorical weight"},
		{"Reading a table", "missing exact-text header no-header decimal"},
		{"Model", "model lambda intercept form class-weight calibrate multiclass reg eta epsilon max-iter precision"},
		{"Features", "scale order orders conv patch deskew"},
		{"Held-out rows", "folds group ordered metric select test test-labels test-size seed"},
		resultFlags, machineFlags, otherFlags,
	}
)

func groupOf(flag string) *flagGroup {
	for _, group := range flagGroups {
		if slices.Contains(strings.Fields(group.flags), flag) {
			return group
		}
	}
	return otherFlags
}

// groupedFlags returns the help for a command's flags: under headings, unless they are few.
func groupedFlags(c *cobra.Command) string {
	const fewFlags, width = 10, 100
	var all []*pflag.Flag
	c.LocalFlags().VisitAll(func(f *pflag.Flag) { all = append(all, f) })
	if len(all) <= fewFlags {
		return "Flags:\n" + strings.TrimRight(c.LocalFlags().FlagUsagesWrapped(width), "\n")
	}
	var sections []string
	for _, group := range flagGroups {
		order := strings.Fields(group.flags)
		slices.SortStableFunc(all, func(a, b *pflag.Flag) int {
			return slices.Index(order, a.Name) - slices.Index(order, b.Name)
		})
		var own pflag.FlagSet
		for _, f := range all {
			if groupOf(f.Name) == group {
				own.AddFlag(f)
			}
		}
		if own.HasFlags() {
			sections = append(sections, group.title+":\n"+own.FlagUsagesWrapped(width))
		}
	}
	return strings.TrimRight(strings.Join(sections, "\n"), "\n")
}

// addCommands adds commands under a heading, with their flags in groups.
func addCommands(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, c := range commands {
		c.GroupID = title
		c.Flags().SortFlags = false
		c.SetUsageFunc(printUsage)
		root.AddCommand(c)
	}
}

func printUsage(c *cobra.Command) error {
	c.Printf("Usage:\n  %s\n\nExamples:\n%s\n\n%s\n", c.UseLine(), c.Example, groupedFlags(c))
	return nil
}
