package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/mnistridge/mnistridge/internal/phrase"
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
	p.tableOf(len(rows), func(i int) []string { return rows[i] })
}

// tableOf is table for rows that are too many to hold. It asks for each twice.
func (p *printer) tableOf(rows int, row func(i int) []string) {
	columns := len(row(0))
	widths, used := make([]int, columns), make([]bool, columns)
	for i := range rows {
		for j, cell := range row(i) {
			widths[j] = max(widths[j], utf8.RuneCountInString(terminal.Escape(cell)))
			used[j] = used[j] || i > 0 && cell != ""
		}
	}
	const between = 2
	spaces := strings.Repeat(" ", between+slices.Max(widths))
	p.gap()
	var text []byte
	for i := range rows {
		for j, cell := range row(i) {
			cell = terminal.Escape(cell)
			padding := widths[j] - utf8.RuneCountInString(cell)
			if j == 0 {
				text = append(text[:0], cell...)
				text = append(text, spaces[:padding]...)
			} else if used[j] {
				text = append(text, spaces[:between+padding]...)
				text = append(text, cell...)
			}
		}
		_, _ = p.out.Write(append(bytes.TrimRight(text, " "), '\n'))
	}
	p.started = true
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

func plural(n int, noun string) string { return count(n) + " " + phrase.Noun(n, noun) }

func duration(seconds float64) string {
	switch {
	case seconds < 1e-3:
		return fmt.Sprintf("%.1f µs", seconds*1e6)
	case seconds < 1:
		return fmt.Sprintf("%.1f ms", seconds*1e3)
	}
	return fmt.Sprintf("%.2f s", seconds)
}
