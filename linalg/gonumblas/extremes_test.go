package gonumblas_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/gonumblas"
)

// A matrix is op(X) for a stored X, whose rows are padded with NaN.
type matrix struct {
	rows, cols, stride int
	op                 blas.Transpose
	data               []float64
}

func (m matrix) at(i, j int) *float64 {
	if m.op != blas.NoTrans {
		i, j = j, i
	}
	return &m.data[i*m.stride+j]
}

// times returns a copy, multiplied by two to a power.
func (m matrix) times(exponent int) matrix {
	m.data = slices.Clone(m.data)
	for i, x := range m.data {
		m.data[i] = math.Ldexp(x, exponent)
	}
	return m
}

// A draw makes random problems. Their entries are small integers, so that sums are exact in any order.
type draw struct{ *rand.Rand }

func oneOf[T any](d draw, choices ...T) T { return choices[d.IntN(len(choices))] }

// size is on either side of each boundary between the plain loops, the vector routines and the kernels' routes.
func (d draw) size() int { return 1 + d.IntN(oneOf(d, 2, 6, 14, 14, 40, 90)) }

func (d draw) op() blas.Transpose { return oneOf(d, blas.NoTrans, blas.Trans) }

func (d draw) matrix(rows, cols int, op blas.Transpose) matrix {
	height, width := rows, cols
	if op != blas.NoTrans {
		height, width = cols, rows
	}
	m := matrix{rows: rows, cols: cols, stride: max(width, 1) + oneOf(d, 0, 3), op: op}
	m.data = slices.Repeat([]float64{math.NaN()}, max(height, 1)*m.stride)
	for i := range rows {
		for j := range cols {
			*m.at(i, j) = float64(d.IntN(5) - 2)
		}
	}
	return m
}

// spoil puts a few NaNs and infinities into some matrices.
func (d draw) spoil(matrices ...matrix) {
	for _, m := range matrices {
		for range min(oneOf(d, 0, 0, 1, 2), m.rows*m.cols) {
			*m.at(d.IntN(m.rows), d.IntN(m.cols)) = oneOf(d, math.Inf(1), math.Inf(-1), math.NaN())
		}
	}
}

func eachDraw(t *testing.T, try func(*testing.T, gonumblas.Implementation, draw)) {
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		d := draw{rand.New(rand.NewPCG(1, 2))}
		for range 2000 {
			try(t, gonumblas.Implementation{Engine: linalg.Engine{Backend: backend}}, d)
		}
	})
}

func wantSame(t *testing.T, problem string, got, want matrix) {
	t.Helper()
	for i, x := range got.data {
		if y := want.data[i]; x != y && (!math.IsNaN(x) || !math.IsNaN(y)) {
			t.Fatalf("%s: element (%d, %d) is %v, want %v", problem, i/got.stride, i%got.stride, x, y)
		}
	}
}

func TestProductsFollowOneRuleAtEverySize(t *testing.T) {
	eachDraw(t, func(t *testing.T, impl gonumblas.Implementation, d draw) {
		m, n, k := d.size(), d.size(), oneOf(d, d.size(), d.size(), d.size()-1, 7*d.size())
		half := oneOf(d, blas.All, blas.All, blas.Upper, blas.Lower) // All means Dgemm
		alpha, beta := oneOf(d, 0, 1, 1, -1, 0.75, -3, 5000, math.Inf(1)), oneOf(d, 0, 0, 1, -0.5)
		// Powers of two for alpha, A and B. Where alpha has one, AB is out of range, and alpha·AB is not.
		e := oneOf(d, [3]int{}, [3]int{}, [3]int{-664, 531, 531}, [3]int{664, -560, -560}, [3]int{-40, 515, 515},
			[3]int{-1060, 1000, 1000}, [3]int{-700, -600, 600}, [3]int{700, 600, -600}, [3]int{0, -1070, 1000})
		a, b := d.matrix(m, k, d.op()), d.matrix(k, n, d.op())
		if half != blas.All {
			n, b = m, a
			b.rows, b.cols = k, m
			b.op = map[blas.Transpose]blas.Transpose{blas.NoTrans: blas.Trans, blas.Trans: blas.NoTrans}[a.op]
			e[1] = (e[1] + e[2]) / 2
			e[2] = e[1]
		}
		c := d.matrix(m, n, blas.NoTrans)
		d.spoil(a, b, c)

		want := c.times(0)
		for i := range m {
			for j := range n {
				if half == blas.Upper && j < i || half == blas.Lower && j > i {
					continue
				}
				sum := 0.0
				if alpha != 0 && k > 0 {
					for l := range k {
						sum += *a.at(i, l) * *b.at(l, j)
					}
					sum *= alpha
				}
				if beta != 0 {
					sum += beta * *c.at(i, j)
				}
				*want.at(i, j) = sum
			}
		}

		total := e[0] + e[1] + e[2]
		problem := fmt.Sprintf("%d×%d×%d %c%c%c, alpha %v, beta %v, powers %v",
			m, n, k, half, a.op, b.op, alpha, beta, e)
		alpha, a, b, c = math.Ldexp(alpha, e[0]), a.times(e[1]), b.times(e[2]), c.times(total)
		if math.IsInf(alpha, 0) && e != [3]int{} {
			return // no rescaling tells a sum that has underflowed from zero
		}
		if half == blas.All {
			impl.Dgemm(a.op, b.op, m, n, k, alpha, a.data, a.stride, b.data, b.stride, beta, c.data, c.stride)
		} else {
			impl.Dsyrk(half, a.op, n, k, alpha, a.data, a.stride, beta, c.data, c.stride)
		}
		wantSame(t, problem, c, want.times(total))
	})
}

func TestSolvesFollowOneRuleAtEverySize(t *testing.T) {
	eachDraw(t, func(t *testing.T, impl gonumblas.Implementation, d draw) {
		order, count := d.size(), d.size()
		side, half := oneOf(d, blas.Left, blas.Right), oneOf(d, blas.Upper, blas.Lower)
		diagonal, alpha := oneOf(d, blas.Unit, blas.NonUnit, blas.NonUnit), oneOf(d, 0, 1, 1, -1, 0.75, 3)
		// Powers of two for alpha, A and B: subnormal pivots, and alpha·B or A⁻¹B out of range.
		e := oneOf(d, [3]int{}, [3]int{}, [3]int{0, -1040, -1040}, [3]int{0, -1060, -900}, [3]int{-664, -531, 531},
			[3]int{664, 531, 531}, [3]int{-664, -664, -664}, [3]int{664, 664, -664}, [3]int{-1040, -1040, 0})
		if diagonal == blas.Unit {
			e = [3]int{}
		}

		// Either side comes down to TX = B. B is made from a solution of small integers.
		a, b := d.matrix(order, order, d.op()), d.matrix(order, count, blas.NoTrans)
		triangle, m, n := a, order, count
		if side == blas.Right {
			b, m, n = d.matrix(order, count, blas.Trans), count, order
			triangle.op = map[blas.Transpose]blas.Transpose{blas.NoTrans: blas.Trans, blas.Trans: blas.NoTrans}[a.op]
		}
		rows := make([]int, order) // in the order in which they are solved
		for i := range rows {
			rows[i] = i
		}
		if (half == blas.Lower) != (triangle.op == blas.NoTrans) {
			slices.Reverse(rows)
		}
		pivot := func(i int) float64 {
			if diagonal == blas.Unit {
				return 1
			}
			return *triangle.at(i, i)
		}
		for step, i := range slices.Backward(rows) {
			*triangle.at(i, i) = oneOf(d, 1.0, -1, 2)
			for _, later := range rows[step+1:] {
				*triangle.at(i, later) = math.NaN() // it must not be read
			}
			for j := range count {
				*b.at(i, j) *= pivot(i)
				for _, earlier := range rows[:step] {
					*b.at(i, j) += *triangle.at(i, earlier) * *b.at(earlier, j)
				}
			}
		}
		d.spoil(b)
		// An infinite pivot gives zeros, after which the rows would not stay small. So only the last may have one.
		i, last := d.IntN(order), rows[order-1]
		switch d.IntN(8) {
		case 0:
			*triangle.at(i, i) = 0
		case 1:
			*triangle.at(last, last) = math.Inf(1)
		case 2:
			*triangle.at(last, i) = oneOf(d, math.Inf(-1), math.NaN())
		}

		want := b.times(0)
		for step, i := range rows {
			for j := range count {
				x := want.at(i, j)
				*x *= alpha
				for _, earlier := range rows[:step] {
					*x -= *triangle.at(i, earlier) * *want.at(earlier, j)
				}
				*x /= pivot(i)
				if alpha == 0 {
					*x = 0
				}
			}
		}

		problem := fmt.Sprintf("%d×%d %c%c%c%c, alpha %v, powers %v",
			m, n, side, half, a.op, diagonal, alpha, e)
		alpha, a, b = math.Ldexp(alpha, e[0]), a.times(e[1]), b.times(e[2])
		impl.Dtrsm(side, half, a.op, diagonal, m, n, alpha, a.data, a.stride, b.data, b.stride)
		wantSame(t, problem, b, want.times(e[0]-e[1]+e[2]))
	})
}

func TestTheRulesOnPlainCases(t *testing.T) {
	var impl gonumblas.Implementation
	for n := 1; n <= 40; n++ {
		filled := func(x float64) []float64 { return slices.Repeat([]float64{x}, n*n) }
		diagonal := func(x float64) []float64 {
			a := filled(0)
			for i := range n {
				a[i*n+i] = x
			}
			return a
		}
		check := func(name string, got, want float64) {
			if !(math.Abs(got/want-1) < 1e-12) {
				t.Errorf("order %d, %s: got %v, want %v", n, name, got, want)
			}
		}

		c := filled(math.NaN())
		impl.Dsyrk(blas.Lower, blas.Trans, n, n, 1, filled(1), n, 0, c, n)
		check("NaN in C", c[n*n-1], float64(n))

		impl.Dgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1e-200, filled(1e160), n, filled(1e160), n, 0, c, n)
		check("a small alpha", c[0], float64(n)*1e120)

		b := filled(1e-310)
		impl.Dtrsm(blas.Right, blas.Upper, blas.NoTrans, blas.NonUnit, n, n, 1, diagonal(1e-310), n, b, n)
		check("subnormal pivots", b[n*n-1], 1)

		b = filled(1)
		b[0] = math.Inf(1)
		impl.Dgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, diagonal(1), n, b, n, 0, c, n)
		if !math.IsInf(c[0], 1) || n > 1 && (!math.IsNaN(c[n]) || c[1] != 1) {
			t.Errorf("order %d: the identity times one Inf gives %v", n, c)
		}
	}
}
