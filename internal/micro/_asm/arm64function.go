package main

import (
	"fmt"
	"slices"
	"strings"
)

// A function is arm64 assembly whose general registers are yet to be allocated.
type function struct {
	lines   []line
	virtual int // registers asked for
}

// A phrase is a format for fmt, whose operands may be registers or further phrases.
type phrase struct {
	format   string
	operands []any
}

func say(format string, operands ...any) phrase { return phrase{format, operands} }

// A line is an instruction, a comment or a label.
type line struct {
	format         string
	operands       []any
	label, jumpsTo string
}

func (f *function) emit(format string, operands ...any) {
	f.lines = append(f.lines, line{format: format, operands: operands})
}

func (f *function) newRegister() register {
	f.virtual++
	return register(f.virtual)
}

// render returns the text of p, with each register as name gives it.
func (p phrase) render(name func(register) string) string {
	operands := slices.Clone(p.operands)
	for i, operand := range operands {
		switch operand := operand.(type) {
		case register:
			operands[i] = name(operand)
		case phrase:
			operands[i] = operand.render(name)
		}
	}
	return fmt.Sprintf(p.format, operands...)
}

// A lifetime is the first and the last line on which a register holds its value.
type lifetime struct {
	register    register
	first, last int
}

// lifetimes returns those of the registers in use, in the order in which they begin.
func (f *function) lifetimes() []*lifetime {
	var ordered []*lifetime
	byRegister, labels := map[register]*lifetime{}, map[string]int{}
	for n, l := range f.lines {
		say(l.format, l.operands...).render(func(r register) string {
			if byRegister[r] == nil {
				byRegister[r] = &lifetime{register: r, first: n}
				ordered = append(ordered, byRegister[r])
			}
			byRegister[r].last = n
			return ""
		})
		if l.label != "" {
			labels[l.label] = n
		}
		// A value from before a loop that the loop uses must last through every round.
		if top, jumpsBack := labels[l.jumpsTo]; jumpsBack {
			for _, life := range ordered {
				if life.first < top && life.last >= top {
					life.last = n
				}
			}
		}
	}
	return ordered
}

// allocate gives each register the lowest number that is free throughout its lifetime.
func (f *function) allocate() map[register]int {
	const (
		platform = 18 // is reserved on macOS and Windows
		usable   = 27 // Go keeps the rest for itself
	)
	var freeFrom [usable]int
	freeFrom[platform] = len(f.lines)
	numbers := map[register]int{}
	for _, life := range f.lifetimes() {
		number := slices.IndexFunc(freeFrom[:], func(line int) bool { return line <= life.first })
		if number < 0 {
			panic("out of general registers")
		}
		numbers[life.register] = number
		freeFrom[number] = life.last + 1
	}
	return numbers
}

func (f *function) text() string {
	numbers := f.allocate()
	name := func(r register) string { return fmt.Sprint("R", numbers[r]) }
	var text strings.Builder
	for _, l := range f.lines {
		if l.label != "" {
			fmt.Fprintf(&text, "\n%s:\n", l.label)
		} else {
			fmt.Fprintf(&text, "\t%s\n", say(l.format, l.operands...).render(name))
		}
	}
	return text.String()
}
