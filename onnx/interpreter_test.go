package onnx

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// This file runs a graph by plain loops, one row at a time, so that the tests need no runtime.

// A cells is one row of a tensor, or all of a constant. Integers and booleans are among the numbers.
type cells struct {
	numbers []float64
	strings []string
	shape   []int // of a constant, or of the indices that gathered the row
}

// run returns every value of the graph, given one row of each input.
func (g *graph) run(x []float64, c []string) map[value]cells {
	values := map[value]cells{"X": {numbers: x}, "C": {strings: c}}
	for _, t := range g.constants {
		numbers := slices.Clone(t.doubles)
		for _, n := range t.ints {
			numbers = append(numbers, float64(n))
		}
		values[t.name] = cells{numbers, t.strings, t.shape}
	}
	for _, n := range g.nodes {
		var inputs []cells
		for _, name := range n.inputs {
			inputs = append(inputs, values[name])
		}
		values[n.result] = n.run(inputs)
	}
	return values
}

func truth(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

var elementwise = map[string]func(x []float64) float64{
	"Add":            floats.Sum,
	"Sum":            floats.Sum,
	"Mul":            floats.Prod,
	"Min":            floats.Min,
	"Sub":            func(x []float64) float64 { return x[0] - x[1] },
	"Div":            func(x []float64) float64 { return x[0] / x[1] },
	"Neg":            func(x []float64) float64 { return -x[0] },
	"Abs":            func(x []float64) float64 { return math.Abs(x[0]) },
	"Exp":            func(x []float64) float64 { return math.Exp(x[0]) },
	"Log":            func(x []float64) float64 { return math.Log(x[0]) },
	"Not":            func(x []float64) float64 { return 1 - x[0] },
	"Or":             floats.Max,
	"Equal":          func(x []float64) float64 { return truth(x[0] == x[1]) },
	"Greater":        func(x []float64) float64 { return truth(x[0] > x[1]) },
	"GreaterOrEqual": func(x []float64) float64 { return truth(x[0] >= x[1]) },
	"Where":          func(x []float64) float64 { return x[2-int(x[0])] },
}

var reductions = map[string]func(x []float64) float64{
	"ReduceSum":       floats.Sum,
	"ReduceMax":       floats.Max,
	"ReduceSumSquare": func(x []float64) float64 { return floats.Dot(x, x) },
	"ArgMax":          func(x []float64) float64 { return float64(floats.MaxIdx(x)) },
}

func (n node) run(in []cells) (out cells) {
	x := in[0].numbers
	if f, ok := elementwise[n.operator]; ok {
		return broadcast(f, in)
	}
	if f, ok := reductions[n.operator]; ok {
		return cells{numbers: []float64{f(x)}}
	}
	switch n.operator {
	case "Identity", "Cast", "Squeeze":
		return in[0]
	case "Gather":
		return gather(in[0], in[1], n.attributes["axis"] == 1)
	case "Concat":
		for _, part := range in {
			out.numbers = append(out.numbers, part.numbers...)
		}
	case "Gemm":
		out.numbers = slices.Clone(in[2].numbers)
		for j, feature := range x {
			floats.AddScaled(out.numbers, feature, in[1].numbers[j*len(out.numbers):][:len(out.numbers)])
		}
	case "ReduceMin":
		for group := range slices.Chunk(x, in[0].shape[1]) {
			out.numbers = append(out.numbers, floats.Min(group))
		}
	case "Softmax":
		for _, z := range x {
			out.numbers = append(out.numbers, math.Exp(z-floats.Max(x)))
		}
		floats.Scale(1/floats.Sum(out.numbers), out.numbers)
	case "LabelEncoder":
		number := n.attributes["default_int64"].(int)
		if place := slices.Index(n.attributes["keys_strings"].([]string), in[0].strings[0]); place >= 0 {
			number = n.attributes["values_int64s"].([]int)[place]
		}
		out.numbers = []float64{float64(number)}
	default:
		panic("the tests do not know " + n.operator)
	}
	return out
}

// broadcast applies f to each column, and repeats any input that has only one.
func broadcast(f func([]float64) float64, in []cells) (out cells) {
	width := 1
	for _, operand := range in {
		width = max(width, len(operand.numbers))
	}
	for j := range width {
		var operands []float64
		for _, operand := range in {
			if len(operand.numbers) == 1 {
				operands = append(operands, operand.numbers[0])
			} else {
				operands = append(operands, operand.numbers[j])
			}
		}
		out.numbers = append(out.numbers, f(operands))
	}
	return out
}

// gather picks some of a row's columns, or else rows of a constant.
func gather(from, places cells, ofColumns bool) cells {
	width := 1
	if !ofColumns && len(from.shape) == 2 {
		width = from.shape[1]
	}
	out := cells{shape: places.shape}
	for _, place := range places.numbers {
		if from.strings != nil {
			out.strings = append(out.strings, from.strings[int(place)])
		} else {
			out.numbers = append(out.numbers, from.numbers[int(place)*width:][:width]...)
		}
	}
	return out
}
