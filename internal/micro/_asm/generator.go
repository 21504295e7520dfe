package main

import (
	"fmt"
	"math"
)

// A generator describes one target's kernels to its machine. The machine allocates the
// general registers. Vectors are handed out in order, so that a tile reads as one.
type generator struct {
	machine
	target
	declarations []string

	// These belong to the kernel at hand.
	argsType string
	args     register
	element  element // of new vectors
	used     int     // vector registers
}

// kernel writes a function of one pointer to argsType, and returns its name.
func (g *generator) kernel(name, argsType string, e element, body func()) string {
	name += g.name
	g.declarations = append(g.declarations, fmt.Sprintf("func %s(args *%s)", name, argsType))
	g.argsType = argsType
	g.element = e
	g.used = 0
	g.args = g.begin(name, argsType)
	body()
	g.end()
	return name
}

// lanes returns how many elements fill a vector, which is also the width of their strips.
func (g *generator) lanes(e element) int { return g.vectorBytes / e.size }

// side returns the rows in a tile of any type, and in a square of float64.
func (g *generator) side() int { return g.lanes(float64s) }

// field addresses a field of the arguments.
func (g *generator) field(name string) address {
	return address{base: g.args, symbol: g.argsType + "_" + name}
}

// item addresses one eight-byte element of an array field.
func (g *generator) item(name string, i int) address { return g.field(name).plus(8 * i) }

// get copies src to a new general register.
func (g *generator) get(src integer) register {
	r := g.newRegister()
	g.set(r, src)
	return r
}

// sum returns a new general register that holds x + y.
func (g *generator) sum(x, y integer) register {
	r := g.get(x)
	g.increase(r, y)
	return r
}

func (g *generator) take(f form, registers int) vector {
	v := vector{first: g.used, element: g.element, form: f}
	g.used += registers
	if g.used > g.registers {
		panic("out of vector registers")
	}
	return v
}

func (g *generator) vector() vector  { return g.take(whole, g.span) }
func (g *generator) uniform() vector { return g.take(uniform, 1) }
func (g *generator) factor() vector  { return g.take(factor, 1) }

func (g *generator) vectors(n int) []vector { return each(n, func(int) vector { return g.vector() }) }

// freeVectors returns how many whole vectors are left.
func (g *generator) freeVectors() int { return (g.registers - g.used) / g.span }

// briefly gives back the vectors that body takes.
func (g *generator) briefly(body func()) {
	used := g.used
	body()
	g.used = used
}

// constant returns a uniform vector of x.
func (g *generator) constant(x float64) vector {
	v := g.uniform()
	if g.element == float32s {
		g.fill(v, uint64(math.Float32bits(float32(x))))
	} else {
		g.fill(v, math.Float64bits(x))
	}
	return v
}

// broadcastNew loads src into every lane of v, and returns v.
func (g *generator) broadcastNew(v vector, src address) vector {
	g.broadcast(v, src)
	return v
}

// zeros returns a tile of cleared vectors.
func (g *generator) zeros(rows, cols int) [][]vector {
	g.comment("Clear the sums.")
	return each(rows, func(int) []vector {
		row := g.vectors(cols)
		for _, v := range row {
			g.zero(v)
		}
		return row
	})
}

// repeat writes a loop that runs count times, at least once, and leaves count at zero.
func (g *generator) repeat(label string, count register, body func()) {
	g.label(label)
	body()
	g.countDown(count, unequal, label)
}

// repeatBy writes a loop that takes n from count in each round, for as long as it has n.
func (g *generator) repeatBy(n int, label string, count register, body func()) {
	g.jumpIf(count, less, n, label+"Done")
	g.label(label)
	body()
	g.decrease(count, n)
	g.jumpIf(count, atLeast, n, label)
	g.label(label + "Done")
}

func each[T any](n int, item func(int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}
