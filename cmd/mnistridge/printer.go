package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// A printer lays out text. It keeps the first error for flush.
type printer struct {
	out     *bufio.Writer
	started bool
}

func newPrinter(w io.Writer) *printer { return &printer{out: bufio.NewWriter(w)} }

func (p *printer) flush() error { return p.out.Flush() }

func (p *printer) line(format string, args ...any) {
	_, _ = fmt.Fprintf(p.out, format+"\n", args...)
	p.started = true
}

// gap separates what follows from anything before it.
func (p *printer) gap() {
	if p.started {
		p.line("")
	}
}

// field prints a name and its value.
func (p *printer) field(name, format string, args ...any) {
	p.line("%-12s %s", visible(name), visible(fmt.Sprintf(format, args...)))
}

// table prints a header and rows: the first column to the left, and the rest to
// the right. A column that is empty below its header is left out.
func (p *printer) table(rows [][]string) {
	widths, used := make([]int, len(rows[0])), make([]bool, len(rows[0]))
	for i, row := range rows {
		for j, cell := range row {
			row[j] = visible(cell)
			widths[j], used[j] = max(widths[j], utf8.RuneCountInString(row[j])), used[j] || i > 0 && cell != ""
		}
	}
	p.gap()
	for _, row := range rows {
		var text strings.Builder
		for j, cell := range row {
			if j == 0 {
				fmt.Fprintf(&text, "%-*s", widths[0], cell)
			} else if used[j] {
				fmt.Fprintf(&text, "  %*s", widths[j], cell)
			}
		}
		p.line("%s", strings.TrimRight(text.String(), " "))
	}
}

// visible quotes users' text if a terminal would obey part of it.
func visible(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func count(n int) string { return humanize.Comma(int64(n)) }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "s") {
		noun += "e"
	}
	return count(n) + " " + noun + "s"
}

func duration(seconds float64) string {
	switch {
	case seconds < 1e-3:
		return fmt.Sprintf("%.1f µs", seconds*1e6)
	case seconds < 1:
		return fmt.Sprintf("%.1f ms", seconds*1e3)
	}
	return fmt.Sprintf("%.2f s", seconds)
}
