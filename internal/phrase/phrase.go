// Package phrase writes the parts of messages about data.
package phrase

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Quote returns the start of a cell or a name, in quotes.
func Quote(text string) string {
	const most = 40
	start := text[:min(len(text), utf8.UTFMax*most+1)]
	if utf8.RuneCountInString(start) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", text)
}

// List returns the first few names, in quotes.
func List(names []string) string {
	const most = 8
	var list []string
	for _, name := range names[:min(len(names), most)] {
		list = append(list, Quote(name))
	}
	if len(names) > most {
		list = append(list, "...")
	}
	return strings.Join(list, ", ")
}

// Plural returns a count and its noun.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
