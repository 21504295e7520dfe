package onnx

import (
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/linalg"
)

// A value names a tensor: an input, a constant or a node's result.
type value string

// A graph is a list of operations on tensors, each after those whose results it takes.
type graph struct {
	name            string
	inputs, outputs []port
	constants       []tensor
	nodes           []node
	metadata        []property
}

// A port is an input or an output. Its first dimension is any number of rows.
type port struct {
	name     value
	elements elementType
	rowShape []int // the other dimensions
}

// A tensor is a constant. Its elements are in the one slice that has their type, in row-major order.
type tensor struct {
	name     value
	elements elementType
	shape    []int
	doubles  []float64
	ints     []int
	strings  []string
}

type node struct {
	domain, operator string
	inputs           []value
	result           value
	attributes       attributes
}

// attributes are an operator's settings. Each is an int, a []int or a []string.
type attributes map[string]any

type property struct{ key, text string }

func (g *graph) input(name value, elements elementType, columns int) value {
	g.inputs = append(g.inputs, port{name, elements, []int{columns}})
	return name
}

func (g *graph) output(name, from value, elements elementType, rowShape ...int) {
	g.nodes = append(g.nodes, node{operator: "Identity", inputs: []value{from}, result: name})
	g.outputs = append(g.outputs, port{name, elements, rowShape})
}

// constant adds a tensor. A number is added to its name to make that unique.
func (g *graph) constant(t tensor) value {
	t.name = value(fmt.Sprintf("%s_%d", t.name, len(g.constants)))
	g.constants = append(g.constants, t)
	return t.name
}

func (g *graph) vector(name value, elements ...float64) value {
	return g.constant(tensor{name: name, elements: doubleType, shape: []int{len(elements)}, doubles: elements})
}

func (g *graph) matrix(name value, a linalg.Dense) value {
	elements := make([]float64, 0, a.Rows*a.Cols)
	for i := range a.Rows {
		elements = append(elements, a.Row(i)...)
	}
	return g.constant(tensor{name: name, elements: doubleType, shape: []int{a.Rows, a.Cols}, doubles: elements})
}

func (g *graph) indices(name value, elements ...int) value {
	return g.constant(tensor{name: name, elements: int64Type, shape: []int{len(elements)}, ints: elements})
}

// apply adds an operator that needs no attributes, and returns its result.
func (g *graph) apply(operator string, inputs ...value) value {
	return g.applyWith(operator, nil, inputs...)
}

func (g *graph) applyWith(operator string, settings attributes, inputs ...value) value {
	return g.add(node{operator: operator, inputs: inputs, attributes: settings})
}

func (g *graph) add(n node) value {
	n.result = value(fmt.Sprintf("%s_%d", n.operator, len(g.nodes)))
	g.nodes = append(g.nodes, n)
	return n.result
}

// columns returns the listed columns of x.
func (g *graph) columns(x value, listed []int) value {
	return g.applyWith("Gather", attributes{"axis": 1}, x, g.indices("columns", listed...))
}

// sideBySide joins matrices that have the same rows.
func (g *graph) sideBySide(parts []value) value {
	if len(parts) == 1 {
		return parts[0]
	}
	return g.applyWith("Concat", attributes{"axis": 1}, parts...)
}

// zeroOrOne turns booleans into numbers.
func (g *graph) zeroOrOne(condition value) value {
	return g.applyWith("Cast", attributes{"to": int(doubleType)}, condition)
}

// rowSums returns the sum of each row, as a column.
func (g *graph) rowSums(x value) value { return g.apply("ReduceSum", x, g.indices("axes", 1)) }

// flatten turns a column into a vector.
func (g *graph) flatten(column value) value { return g.apply("Squeeze", column, g.indices("axes", 1)) }

// voidedBy returns x, with NaN throughout each row in which the witness has an element that is not finite.
func (g *graph) voidedBy(x, witness value) value {
	return g.apply("Add", x, g.rowSums(g.apply("Sub", witness, witness)))
}

// rowMaxima returns the largest element of each row, as a column.
func (g *graph) rowMaxima(x value) value {
	return g.applyWith("ReduceMax", attributes{"axes": []int{1}}, x)
}

// lessBest takes each row's largest element from all of its elements.
func (g *graph) lessBest(x value) value { return g.apply("Sub", x, g.rowMaxima(x)) }

// ONNX Runtime's optimizer rounds a constant of one element to float32. It then drops the operation if that is x − 0
// or x/1, and folds it into any MatMul beside it. The next three functions use forms that it leaves in float64.

// affine returns x·weights + intercept.
func (g *graph) affine(x value, weights linalg.Dense, intercept []float64) value {
	return g.apply("Gemm", x, g.matrix("weights", weights), g.vector("intercept", intercept...))
}

// subtract takes a number from each column of x.
func (g *graph) subtract(x value, centre []float64) value {
	switch {
	case allEqual(centre, 0):
		return x
	case len(centre) == 1:
		return g.apply("Neg", g.apply("Sub", g.vector("centre", centre...), x))
	}
	return g.apply("Sub", x, g.vector("centre", centre...))
}

// divide divides each column of x by a positive number, or all of them by one.
func (g *graph) divide(x value, divisors []float64) value {
	switch {
	case allEqual(divisors, 1):
		return x
	case len(divisors) == 1:
		return g.apply("Neg", g.apply("Div", x, g.vector("divisor", -divisors[0])))
	}
	return g.apply("Div", x, g.vector("divisor", divisors...))
}

func allEqual(numbers []float64, to float64) bool {
	return !slices.ContainsFunc(numbers, func(x float64) bool { return x != to })
}
