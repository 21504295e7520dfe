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
	return fmt.Sprintf("%d %s", n, Noun(n, noun))
}

// Noun returns the form of a noun that follows the number n.
func Noun(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "s"):
		return noun + "es"
	}
	return noun + "s"
}

// And joins words as a sentence would: "a, b and c".
func And(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
