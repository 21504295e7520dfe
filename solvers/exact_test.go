package solvers_test

import (
	"math"
	"math/big"
	"slices"
)

// This file is a reference for every method, written from the definitions in 768-bit
// arithmetic. It shares no code with the solvers.

const exactBits = 768

type exact struct{ *big.Float }

func exactly(x float64) exact { return exact{big.NewFloat(x).SetPrec(exactBits)} }

func (x exact) plus(y exact) exact  { return exact{new(big.Float).Add(x.Float, y.Float)} }
func (x exact) minus(y exact) exact { return exact{new(big.Float).Sub(x.Float, y.Float)} }
func (x exact) times(y exact) exact { return exact{new(big.Float).Mul(x.Float, y.Float)} }
func (x exact) over(y exact) exact  { return exact{new(big.Float).Quo(x.Float, y.Float)} }
func (x exact) root() exact         { return exact{new(big.Float).Sqrt(x.Float)} }
func (x exact) scaled(power int) exact {
	return exact{new(big.Float).SetMantExp(x.Float, power)}
}

func (x exact) rounded() float64 {
	nearest, _ := x.Float64()
	return nearest
}

// exp returns eˣ to some 80 digits, for x ≤ 0, as a Taylor series squared again and again.
func (x exact) exp() exact {
	if x.rounded() < -400 {
		return exactly(0)
	}
	const halvings = 32
	small, term, sum := x.scaled(-halvings), exactly(1), exactly(1)
	for n := 1; n <= 12; n++ {
		term = term.times(small).over(exactly(float64(n)))
		sum = sum.plus(term)
	}
	for range halvings {
		sum = sum.times(sum)
	}
	return sum
}

// log returns the logarithm of a positive x, to float64's precision.
func (x exact) log() float64 {
	if math.Abs(x.rounded()-1) < 0.5 {
		return math.Log1p(x.minus(exactly(1)).rounded())
	}
	mantissa := exact{new(big.Float)}
	return float64(x.MantExp(mantissa.Float))*math.Ln2 + math.Log(mantissa.rounded())
}

type vector []exact

func zeros(n int) vector { return slices.Repeat(vector{exactly(0)}, n) }

func zeroMatrix(rows, cols int) (m []vector) {
	for range rows {
		m = append(m, zeros(cols))
	}
	return m
}

func (v vector) dot(w vector) exact {
	sum := exactly(0)
	for j := range v {
		sum = sum.plus(v[j].times(w[j]))
	}
	return sum
}

// plusTimes returns v + c·w.
func (v vector) plusTimes(c exact, w vector) vector {
	sum := make(vector, len(v))
	for j := range v {
		sum[j] = v[j].plus(c.times(w[j]))
	}
	return sum
}

func (v vector) minus(w vector) vector { return v.plusTimes(exactly(-1), w) }

func bestOf(v vector) exact {
	return slices.MaxFunc(v, func(a, b exact) int { return a.Cmp(b.Float) })
}

// addOuter adds c·vvᵀ to a matrix.
func addOuter(m []vector, c exact, v vector) {
	for j := range m {
		m[j] = m[j].plusTimes(c.times(v[j]), v)
	}
}

// inverse returns the inverse of a positive definite matrix and its determinant, by
// Gauss-Jordan elimination, or nil if it is singular.
func inverse(a []vector) (result []vector, determinant exact) {
	n, determinant := len(a), exactly(1)
	rows := make([]vector, n)
	for j := range rows {
		rows[j] = append(slices.Clone(a[j]), zeros(n)...)
		rows[j][n+j] = exactly(1)
	}
	for j := range rows {
		pivot := rows[j][j]
		if pivot.Cmp(a[j][j].scaled(-exactBits*3/4).Float) <= 0 {
			return nil, determinant
		}
		determinant = determinant.times(pivot)
		rows[j] = zeros(2*n).plusTimes(exactly(1).over(pivot), rows[j])
		for i := range rows {
			if i != j {
				rows[i] = rows[i].plusTimes(exactly(0).minus(rows[i][j]), rows[j])
			}
		}
	}
	for _, row := range rows {
		result = append(result, row[n:])
	}
	return result, determinant
}

func apply(m []vector, v vector) (product vector) {
	for _, row := range m {
		product = append(product, row.dot(v))
	}
	return product
}

// exactRows are training rows, once they are turned into features.
type exactRows struct {
	x       []vector
	labels  []int
	weights vector
	classes int
}

// moments returns the weight, mean and scatter of the rows whose labels are wanted.
func (r exactRows) moments(wanted func(label int) bool) (weight exact, mean vector, scatter []vector) {
	size := len(r.x[0])
	weight, mean, scatter = exactly(0), zeros(size), zeroMatrix(size, size)
	for i, x := range r.x {
		if wanted(r.labels[i]) {
			weight, mean = weight.plus(r.weights[i]), mean.plusTimes(r.weights[i], x)
		}
	}
	for j := range mean {
		mean[j] = mean[j].over(weight)
	}
	for i, x := range r.x {
		if wanted(r.labels[i]) {
			addOuter(scatter, r.weights[i], x.minus(mean))
		}
	}
	return weight, mean, scatter
}

func anyClass(int) bool { return true }

func onlyClass(k int) func(int) bool { return func(label int) bool { return label == k } }

// monomials returns the products of up to so many of the inputs, in scikit-learn's order.
func monomials(inputs vector, order int) vector {
	var all vector
	var extend func(product exact, from, left int)
	extend = func(product exact, from, left int) {
		if left == 0 {
			all = append(all, product)
			return
		}
		for j := from; j < len(inputs); j++ {
			extend(product.times(inputs[j]), j, left-1)
		}
	}
	for degree := 1; degree <= order; degree++ {
		extend(exactly(1), 0, degree)
	}
	return all
}

// An exactModel returns a row's scores. It is nil if the method has no unique answer.
type exactModel func(x vector) vector

func (r exactRows) nearestMeans(againstRest bool) exactModel {
	var means, rests []vector
	for k := range r.classes {
		_, mean, _ := r.moments(onlyClass(k))
		_, rest, _ := r.moments(func(label int) bool { return label != k })
		means, rests = append(means, mean), append(rests, rest)
	}
	halfSquare := func(v vector) exact { return v.dot(v).scaled(-1) }
	return func(x vector) (scores vector) {
		for k, mean := range means {
			score := exactly(0).minus(halfSquare(x.minus(mean)))
			if againstRest {
				score = score.plus(halfSquare(x.minus(rests[k])))
			}
			scores = append(scores, score)
		}
		return scores
	}
}

// gaussian is QDA or, if the covariance is pooled, LDA.
func (r exactRows) gaussian(pooled bool, reg float64) exactModel {
	total, _, _ := r.moments(anyClass)
	size := len(r.x[0])
	within := zeroMatrix(size, size)
	for k := range r.classes {
		_, _, scatter := r.moments(onlyClass(k))
		for j := range within {
			within[j] = within[j].plusTimes(exactly(1), scatter[j])
		}
	}
	var means []vector
	var precisions [][]vector
	var intercepts vector
	for k := range r.classes {
		weight, mean, scatter := r.moments(onlyClass(k))
		logPrior := weight.over(total).log()
		if pooled {
			weight, scatter = total, slices.Clone(within)
		}
		for j := range scatter {
			scatter[j] = zeros(size).plusTimes(exactly(1).minus(exactly(reg)).over(weight), scatter[j])
			scatter[j][j] = scatter[j][j].plus(exactly(reg))
		}
		precision, determinant := inverse(scatter)
		if precision == nil {
			return nil
		}
		means, precisions = append(means, mean), append(precisions, precision)
		intercepts = append(intercepts, exactly(logPrior-determinant.log()/2))
	}
	return func(x vector) (scores vector) {
		for k, mean := range means {
			offset := x.minus(mean)
			scores = append(scores, intercepts[k].minus(offset.dot(apply(precisions[k], offset)).scaled(-1)))
		}
		return scores
	}
}

func withConstant(x vector, constant float64) vector {
	return append(slices.Clone(x), exactly(constant))
}

// ridge has a last feature that is constant, with a penalty of its own.
func (r exactRows) ridge(lambda, constant, constantPenalty float64) exactModel {
	size := len(r.x[0]) + 1
	gram, cross := zeroMatrix(size, size), zeroMatrix(r.classes, size)
	for i, x := range r.x {
		x = withConstant(x, constant)
		addOuter(gram, r.weights[i], x)
		cross[r.labels[i]] = cross[r.labels[i]].plusTimes(r.weights[i], x)
	}
	for j := range size - 1 {
		gram[j][j] = gram[j][j].plus(exactly(lambda))
	}
	gram[size-1][size-1] = gram[size-1][size-1].plus(exactly(constantPenalty))
	solver, _ := inverse(gram)
	if solver == nil {
		return nil
	}
	for k := range cross {
		cross[k] = apply(solver, cross[k])
	}
	return func(x vector) vector { return apply(cross, withConstant(x, constant)) }
}

// softmaxAt returns the objective at some weights, whose last are the intercepts, with its
// gradient and Hessian.
func (r exactRows) softmaxAt(weights []vector, lambda float64) (value float64, gradient vector, hessian []vector) {
	size := len(weights[0])
	gradient, hessian = zeros(r.classes*size), zeroMatrix(r.classes*size, r.classes*size)
	for i, x := range r.x {
		x = withConstant(x, 1)
		scores, total := apply(weights, x), exactly(0)
		top := bestOf(scores)
		p := make(vector, r.classes)
		for k, score := range scores {
			p[k] = score.minus(top).exp()
			total = total.plus(p[k])
		}
		value += r.weights[i].rounded() * (top.minus(scores[r.labels[i]]).rounded() + total.log())
		var mixed vector // p ⊗ x
		for k := range p {
			p[k] = p[k].over(total)
			mixed = append(mixed, zeros(size).plusTimes(p[k], x)...)
		}
		gradient = gradient.plusTimes(r.weights[i], mixed)
		addOuter(hessian, exactly(0).minus(r.weights[i]), mixed)
		for n := range hessian {
			k, weighted := n/size, r.weights[i].times(mixed[n])
			copy(hessian[n][k*size:], hessian[n][k*size:][:size].plusTimes(weighted, x))
			if k == r.labels[i] {
				gradient[n] = gradient[n].minus(r.weights[i].times(x[n%size]))
			}
		}
	}
	for n := range hessian {
		if w := weights[n/size][n%size]; n%size < size-1 {
			value += lambda * w.times(w).rounded()
			gradient[n] = gradient[n].plus(exactly(2 * lambda).times(w))
			hessian[n][n] = hessian[n][n].plus(exactly(2 * lambda))
		}
	}
	hessian[size-1][size-1] = hessian[size-1][size-1].plus(exactly(1)) // any one intercept may be held still
	return value, gradient, hessian
}

// softmax runs damped Newton steps from some weights, until no row's score moves. It returns
// nil if they do not settle.
func (r exactRows) softmax(weights []vector, lambda float64) (model exactModel, minimum float64) {
	size := len(weights[0])
	value, gradient, hessian := r.softmaxAt(weights, lambda)
	for range 200 {
		solver, _ := inverse(hessian)
		if solver == nil {
			return nil, value
		}
		step, largest := slices.Collect(slices.Chunk(apply(solver, gradient), size)), 0.0
		for _, x := range r.x {
			for _, change := range apply(step, withConstant(x, 1)) {
				largest = max(largest, math.Abs(change.rounded()))
			}
		}
		if largest < 1e-9 {
			return func(x vector) vector { return apply(weights, withConstant(x, 1)) }, value
		}
		for length := -1.0; ; length /= 2 {
			moved := make([]vector, r.classes)
			for k := range moved {
				moved[k] = weights[k].plusTimes(exactly(length), step[k])
			}
			if next, g, h := r.softmaxAt(moved, lambda); next <= value*(1+1e-14) {
				weights, value, gradient, hessian = moved, next, g, h
				break
			}
		}
	}
	return nil, value
}
