package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/mnistridge/mnistridge/internal/terminal"
)

// A printer lays out text. It keeps the first error for flush.
type printer struct {
	out     *bufio.Writer
	started bool
}

func newPrinter(w io.Writer) *printer { return &printer{out: bufio.NewWriter(w)} }

func (p *printer) flush() error { return p.out.Flush() }

// line prints one line, with nothing in it that a terminal would obey.
func (p *printer) line(format string, args ...any) {
	_, _ = fmt.Fprintln(p.out, terminal.Escape(fmt.Sprintf(format, args...)))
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
	p.line("%-12s %s", terminal.Escape(name), fmt.Sprintf(format, args...))
}

// table prints a header and rows: the first column to the left, and the rest to
// the right. A column that is empty below its header is left out.
func (p *printer) table(rows [][]string) {
	widths, used := make([]int, len(rows[0])), make([]bool, len(rows[0]))
	for i, row := range rows {
		for j, cell := range row {
			row[j] = terminal.Escape(cell)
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

// printJSON prints a report. JSON's own escapes cover only the C0 controls, so
// for a terminal it adds those of DEL and the C1 controls.
func printJSON(w io.Writer, report any) error {
	if isTerminal(w) {
		w = jsonEscaper{w}
	}
	return json.NewEncoder(w).Encode(report)
}

// A jsonEscaper must be given whole JSON values.
type jsonEscaper struct{ w io.Writer }

func (e jsonEscaper) Write(value []byte) (int, error) {
	out := bufio.NewWriter(e.w) // it keeps the first error for Flush
	for _, r := range string(value) {
		if r >= ' ' && unicode.IsControl(r) {
			_, _ = fmt.Fprintf(out, `\u%04x`, r)
		} else {
			_, _ = out.WriteRune(r)
		}
	}
	return len(value), out.Flush()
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
