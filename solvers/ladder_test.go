package solvers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/x448/float16"
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// The rows of a gradedProblem repeat a few patterns of small integers, so that exact arithmetic can afford
// enough columns for every rung. Repeats also give rounding errors no chance to average out.
type gradedProblem struct {
	patterns linalg.Dense
	pattern  []int // of each row
	labels   []int
	exact    []vector // XᵀX about zero, with a column of ones first
	cross    []vector // Xᵀy for each class
}

const gradedClasses = 2

// newGradedProblem has one column that is the sum of two others, so λ sets the condition number.
func newGradedProblem(rows, cols int) *gradedProblem {
	random := rand.New(rand.NewPCG(uint64(cols), 17))
	p := &gradedProblem{patterns: linalg.NewDense(3*cols, cols)}
	for n := range p.patterns.Data {
		p.patterns.Data[n] = float64(random.IntN(64)) // so that the sum of two fits an int8
	}
	for i := range p.patterns.Rows {
		row := p.patterns.Row(i)
		row[cols-1] = row[0] + row[1]
	}
	gram, cross := linalg.NewDense(cols+1, cols+1), linalg.NewDense(gradedClasses, cols+1)
	for range rows {
		pattern := random.IntN(p.patterns.Rows)
		x := append([]float64{1}, p.patterns.Row(pattern)...)
		label := 0
		if x[1]+x[3]+30*random.NormFloat64() > 64 {
			label = 1
		}
		p.pattern, p.labels = append(p.pattern, pattern), append(p.labels, label)
		floats.Add(cross.Row(label), x)
		for j, element := range x {
			floats.AddScaled(gram.Row(j), element, x)
		}
	}
	p.exact, p.cross = exactMatrix(gram), exactMatrix(cross)
	return p
}

func exactMatrix(d linalg.Dense) []vector {
	m := make([]vector, d.Rows)
	for i := range m {
		for _, x := range d.Row(i) {
			m[i] = append(m[i], exactly(x))
		}
	}
	return m
}

// solve returns each class's intercept and weights, by Gaussian elimination in exact arithmetic.
func (p *gradedProblem) solve(lambda float64, intercept solvers.Intercept) []vector {
	n, first := len(p.exact), 0
	a := make([]vector, n)
	for i := range a {
		a[i] = slices.Clone(p.exact[i])
		if i > 0 || intercept == solvers.PenalizedIntercept {
			a[i][i] = a[i][i].plus(exactly(lambda))
		}
		for _, cross := range p.cross {
			a[i] = append(a[i], cross[i])
		}
	}
	if intercept == solvers.NoIntercept {
		first = 1
	}
	for k := first; k < n; k++ {
		for i := k + 1; i < n; i++ { // by symmetry, only the upper half is needed
			copy(a[i][i:], a[i][i:].plusTimes(exactly(-1).times(a[k][i].over(a[k][k])), a[k][i:]))
		}
	}
	w := zeroMatrix(len(p.cross), n)
	for class := range w {
		for i := n - 1; i >= first; i-- {
			w[class][i] = a[i][n+class].minus(a[i][i+1 : n].dot(w[class][i+1:])).over(a[i][i])
		}
	}
	return w
}

func storedAs[T linalg.Element](p *gradedProblem, convert func(float64) T) *datasets.Memory {
	var data []T
	for _, pattern := range p.pattern {
		for _, x := range p.patterns.Row(pattern) {
			data = append(data, convert(x))
		}
	}
	return datasets.Labelled(linalg.NewView(data, len(p.pattern), p.patterns.Cols), p.labels)
}

func (p *gradedProblem) inEachType() map[string]*datasets.Memory {
	return map[string]*datasets.Memory{
		"float64": storedAs(p, func(x float64) float64 { return x }),
		"float32": storedAs(p, func(x float64) float32 { return float32(x) }),
		"float16": storedAs(p, func(x float64) float16.Float16 { return float16.Fromfloat32(float32(x)) }),
		"int8":    storedAs(p, func(x float64) int8 { return int8(x) }),
		"uint8":   storedAs(p, func(x float64) uint8 { return uint8(x) }),
	}
}

// weightError returns the largest error in the weights, as a share of the largest weight.
func weightError(model *solvers.Model, want []vector) float64 {
	var worst, largest float64
	weights := model.Parameters().Weights
	for class, w := range want {
		for j, got := range weights.Row(class) {
			worst = max(worst, math.Abs(exactly(got).minus(w[1+j]).rounded()))
			largest = max(largest, math.Abs(w[1+j].rounded()))
		}
	}
	return worst / largest
}

// With dependent columns, κ is the diagonal over λ. Rounding that hides the dependence would leave a wrong
// solution with a small residual.
func TestEveryRungGivesSixDigits(t *testing.T) {
	rows, cols, step := 6000, 160, 2
	if testing.Short() {
		step = 6
	}
	p := newGradedProblem(rows, cols)
	sources := p.inEachType()
	rungs := map[string]bool{}
	for digits := 2; digits <= 20; digits += step {
		lambda, intercept := 341*float64(rows)/math.Pow(10, float64(digits)), intercepts[digits%3]
		want := p.solve(lambda, intercept)
		for stored, data := range sources {
			model, err := solvers.Ridge{Lambda: &lambda, Intercept: intercept}.Fit(t.Context(), data)
			if err != nil {
				t.Fatalf("%s at κ = 1e%d: %v", stored, digits, err)
			}
			rung, miss := model.Summary().Rung, weightError(model, want)
			rungs[stored+": "+rung] = true
			t.Logf("%s at κ = 1e%d: %s, with an error of %.1g", stored, digits, rung, miss)
			if !(miss <= 1e-6) {
				t.Errorf("%s at κ = 1e%d: %s has an error of %g", stored, digits, rung, miss)
			}
		}
	}
	for _, want := range []string{
		"float32: float32, refined", "float16: float32, refined", "float64: float64",
		"float32: float64, refined", "uint8: float64, refined", "float32: double-double",
	} {
		if !rungs[want] {
			t.Errorf("nothing took %q", want)
		}
	}
}

// The first rows are independent, so the sample passes. They then have no weight to speak of.
func TestRowsThatTheSampleMisjudgesStillGetSixDigits(t *testing.T) {
	const rows, cols, lambda = 6000, 160, 1e-6
	p := newGradedProblem(rows, cols)
	random, weights := rand.New(rand.NewPCG(3, 4)), slices.Repeat([]float64{1}, rows)
	x := make([]float32, rows*cols)
	for n := range x {
		x[n] = float32(p.patterns.At(p.pattern[n/cols], n%cols))
		if n/cols < 4*cols {
			x[n], weights[n/cols] = float32(random.IntN(64)), 1e-7
		}
	}
	single := linalg.NewView(x, rows, cols)
	ridge := solvers.Ridge{Lambda: new(lambda)}
	got := fixture.Must(ridge.Fit(t.Context(), datasets.Labelled(single, p.labels).Weighted(weights)))
	want := preciseFit(t, ridge, datasets.Labelled(single, p.labels).Weighted(weights))
	if miss := modelError(got, want); got.Summary().Rung == "float32, refined" || !(miss <= 1e-6) {
		t.Errorf("%s has an error of %g", got.Summary().Rung, miss)
	}
}

// preciseFit solves from double-double sums, which never go back to the rows.
func preciseFit(t *testing.T, ridge solvers.Ridge, data datasets.Source) *solvers.Model {
	return fixture.Must(ridge.FitSums(t.Context(), fixture.Must(sums.Of(t.Context(), data, sums.Options{}))))
}

func modelError(got, want *solvers.Model) float64 {
	a, b := got.Parameters().Weights.View().Clone().Data, want.Parameters().Weights.View().Clone().Data
	return floats.Distance(a, b, math.Inf(1)) / floats.Norm(b, math.Inf(1))
}

// Correlated rows, layer-normalized or not, with each way of treating the origin and the outputs.
func TestRefinedFitsEqualPreciseOnes(t *testing.T) {
	const rows, cols = 5500, 168
	for seed := range 12 {
		random := rand.New(rand.NewPCG(uint64(seed), 5))
		normalized, regress, weighted := seed%2 == 1, seed%4 >= 2, random.IntN(2) == 0
		offset := 1000.0
		if intercepts[seed%3] == solvers.PenalizedIntercept {
			offset = 20 // a farther one climbs higher, and has a test of its own
		}
		x, y := make([]float32, rows*cols), linalg.NewDense(rows, 2)
		labels, weights, row := make([]int, rows), make([]float64, rows), make([]float64, cols)
		for i := range rows {
			common := random.NormFloat64()
			for j := range row {
				row[j] = common*float64(j%5) + random.NormFloat64() + float64(j%3)
			}
			if normalized {
				floats.AddConst(-floats.Sum(row)/cols, row)
			}
			for j, element := range row {
				x[i*cols+j] = float32(element)
			}
			labels[i], weights[i] = random.IntN(2+int(min(math.Abs(row[3]), 2))), float64(random.IntN(4))
			y.Row(i)[0], y.Row(i)[1] = offset+row[0]+random.NormFloat64(), row[1]*row[2]
		}
		data := datasets.Labelled(linalg.NewView(x, rows, cols), labels)
		if regress {
			data = datasets.WithTargets(linalg.NewView(x, rows, cols), y)
		}
		if weighted {
			data = data.Weighted(weights)
		}
		ridge := solvers.Ridge{Lambda: new(1e-6), Intercept: intercepts[seed%3]}
		ridge.Features = pick(random, features.Spec{}, features.Spec{Standardize: true}, features.Spec{Divisor: 3})
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ridge.Engine.Threads = 1
			got, want := fixture.Must(ridge.Fit(t.Context(), data)), preciseFit(t, ridge, data)
			wantRung := map[bool]string{false: "float32, refined", true: "float64, refined"}[normalized]
			if rung, miss := got.Summary().Rung, modelError(got, want); rung != wantRung || !(miss <= 1e-6) {
				t.Errorf("%s has an error of %g, want %s", rung, miss, wantRung)
			}
			if !floats.EqualApprox(got.Parameters().Intercept, want.Parameters().Intercept, 1e-6) {
				t.Errorf("the intercepts are %v, want %v", got.Parameters().Intercept, want.Parameters().Intercept)
			}
			if got, want := *got.Summary().Objective, *want.Summary().Objective; !(math.Abs(got/want-1) <= 1e-8) {
				t.Errorf("the objective is %v, want %v", got, want)
			}
			ridge.Engine.Threads = 5
			if modelError(fixture.Must(ridge.Fit(t.Context(), data)), got) != 0 {
				t.Error("five threads give other bits than one")
			}
		})
	}
}

// So many columns take paired tiles, where the CPU has them, in both XᵀX and its factor.
// The targets are exact, so the weights that made them are the solution.
func TestManyColumnsOfEveryScaleGiveSixDigits(t *testing.T) {
	const rows, cols = 1500, 400
	for _, bits := range []int{0, 6, 9, 12, 16, 22} {
		random := rand.New(rand.NewPCG(uint64(bits), 6))
		x, y, want := linalg.NewDense(rows, cols), linalg.NewDense(rows, 1), make([]float64, cols)
		for j := range want {
			want[j] = float64(random.IntN(9) - 4)
		}
		unit := func(j int) int { return 10 * (j%9 - 4) } // powers of two that span 1e24
		for i := range rows {
			row := x.Row(i)
			for j := range row {
				row[j] = float64(random.IntN(21) - 10)
			}
			row[0] *= float64(int(1) << bits) // κ grows as 4 to the power of bits
			row[cols-1] += row[0]
			y.Data[i] = floats.Dot(row, want)
			for j := range row {
				row[j] = math.Ldexp(row[j], unit(j))
			}
		}
		ridge := solvers.Ridge{Lambda: new(0.0), Intercept: solvers.NoIntercept}
		model := fixture.Must(ridge.Fit(t.Context(), datasets.WithTargets(x.View(), y)))
		got := model.Parameters().Weights.Row(0)
		for j := range got {
			got[j] = math.Ldexp(got[j], unit(j))
		}
		for _, j := range []int{0, cols - 1} { // to units in which every column has about the same spread
			got[j], want[j] = math.Ldexp(got[j], bits), math.Ldexp(want[j], bits)
		}
		if miss := floats.Distance(got, want, math.Inf(1)) / floats.Norm(want, math.Inf(1)); !(miss <= 1e-6) {
			t.Errorf("with %d bits, %s has an error of %g", bits, model.Summary().Rung, miss)
		}
	}
}

// Moving the targets moves only the intercept, if λ is slight. The other weights must keep their own digits.
func TestAFarPenalizedInterceptLeavesTheWeightsTheirDigits(t *testing.T) {
	const rows, cols = 5500, 164
	random, x := rand.New(rand.NewPCG(1, 8)), make([]float32, rows*cols)
	for n := range x {
		x[n] = float32(random.NormFloat64())
	}
	ridge := solvers.Ridge{Lambda: new(1e-20), Intercept: solvers.PenalizedIntercept}
	withOffset := func(offset float64) *datasets.Memory {
		y := linalg.NewDense(rows, 1)
		for i := range rows {
			y.Data[i] = offset + math.Round(float64(8*x[i*cols]+x[i*cols+1]))
		}
		return datasets.WithTargets(linalg.NewView(x, rows, cols), y)
	}
	want := preciseFit(t, ridge, withOffset(0))
	for _, offset := range []float64{1e3, 1e7, 1e10, 1.7e12} {
		data := withOffset(offset)
		for _, got := range []*solvers.Model{fixture.Must(ridge.Fit(t.Context(), data)), preciseFit(t, ridge, data)} {
			if miss := modelError(got, want); !(miss <= 1e-6) {
				t.Errorf("at an offset of %g, %s has an error of %g", offset, got.Summary().Rung, miss)
			}
		}
	}
}
