package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mnistridge/mnistridge/selection"
)

// asCV returns the cv command that scores the same rows and flags on folds, and writes no file.
func (a *app) asCV(c *cobra.Command, rows int) string {
	words := []string{"mnistridge", "cv"}
	for _, name := range a.job.Input.Data {
		if strings.HasPrefix(name, "-") && name != "-" {
			name = "./" + name
		}
		words = append(words, quoted(name))
	}
	c.Flags().Visit(func(f *pflag.Flag) {
		if group := groupOf(f.Name); group != resultFlags && group != machineFlags && f.Name != "calibrate" {
			words = append(words, spell(f)...)
		}
	})
	if rows < selection.DefaultFolds {
		words = append(words, "--folds", "loo")
	}
	return strings.Join(words, " ")
}

// spell returns the words that give a flag its value.
func spell(f *pflag.Flag) (words []string) {
	name, value := "--"+f.Name, f.Value.String()
	switch f.Value.Type() {
	case "bool":
		return []string{strings.TrimSuffix(name+"="+value, "=true")}
	case "stringSlice":
		value = value[1 : len(value)-1] // a line of CSV, in brackets
	case "stringArray":
		for _, item := range f.Value.(pflag.SliceValue).GetSlice() {
			words = slices.Concat(words, []string{name, quoted(item)})
		}
		return words
	}
	return []string{name, quoted(value)}
}

// quoted returns a word as a POSIX shell must be given it.
func quoted(word string) string {
	if regexp.MustCompile(`^[\pL\pN_.,:/+=@%-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
