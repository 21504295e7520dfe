package linalg_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/x448/float16"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg"
)

func integers[T micro.Element](random *rand.Rand, rows, cols int) linalg.View {
	stride := cols + random.IntN(3)
	data := kerneltest.Fill(random, make([]T, kerneltest.Extent(rows, cols, stride)))
	for i, sparse := 0, random.IntN(2) == 0; sparse && i < len(data); i += 100 {
		clear(data[i:min(i+90+random.IntN(10), len(data))])
	}
	return linalg.StridedView(data, rows, cols, stride)
}

// anyView returns small integers in a random type and orientation, perhaps
// shifted and scaled. Their products are exact.
func anyView(random *rand.Rand, rows, cols int) linalg.View {
	transposed := random.IntN(2) == 0
	if transposed {
		rows, cols = cols, rows
	}
	v := []func(*rand.Rand, int, int) linalg.View{
		integers[float64], integers[float64], integers[float32], integers[float16.Float16], integers[uint8],
		integers[int8],
	}[random.IntN(6)](random, rows, cols)
	if random.IntN(4) == 0 {
		v = v.Shifted(kerneltest.Fill(random, make([]float64, cols)))
		v = v.Scaled(kerneltest.Fill(random, make([]float64, rows)))
	}
	if transposed {
		return v.T()
	}
	return v
}

// size draws a dimension: often tiny, and sometimes more than one block.
func size(t *rapid.T, name string) int {
	limit := 600
	if testing.Short() {
		limit = 60
	}
	return rapid.OneOf(rapid.IntRange(1, 13), rapid.IntRange(1, 60), rapid.IntRange(limit/3, limit)).Draw(t, name)
}

func TestProductsEqualGonums(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		rapid.Check(t, func(t *rapid.T) {
			rows, cols, depth := size(t, "rows"), size(t, "cols"), size(t, "depth")
			alpha := float64(rapid.IntRange(-1, 2).Draw(t, "alpha"))
			beta := float64(rapid.IntRange(-1, 2).Draw(t, "beta"))
			random := seeded(rapid.Int().Draw(t, "seed"))
			a, b := anyView(random, rows, depth), anyView(random, depth, cols)
			gram, half := rapid.Bool().Draw(t, "gram"), halves[random.IntN(2)]
			if gram {
				b, cols = a.T(), rows
			}
			got := normal(random, rows, cols)
			kerneltest.Fill(random, got.Data)
			want, exact := cloneAll(got), product(elements(a), elements(b))
			exact.Apply(func(i, j int, x float64) float64 { return alpha*x + beta*got.At(i, j) }, exact)
			if gram {
				setHalf(want, half, exact)
				e.GramAdd(got, half, alpha, b, beta)
			} else {
				asGonum(want).Copy(exact)
				e.MulAdd(got, alpha, a, b, beta)
			}
			if !slices.Equal(got.Data, want.Data) {
				t.Fatal("results differ")
			}
		})
	})
}

func TestVectorProductsAreExactAndKeepInfinities(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		random := seeded(1)
		for range 40 {
			depth, n := 30+random.IntN(40), 14+random.IntN(40)
			v, x := anyView(random, 1, depth), anyView(random, depth, n)
			row, column, want := normal(random, 1, n), normal(random, n, 1), product(elements(v), elements(x))
			e.Mul(row, v, x)
			e.Mul(column, x.T(), v.T())
			if !mat.Equal(asGonum(row), want) || !mat.Equal(asGonum(column), want.T()) {
				t.Fatalf("%d×%d differs from gonum", depth, n)
			}
		}
		x, c := linalg.NewDense(35, 20), linalg.NewDense(1, 20)
		x.Row(34)[0] = math.Inf(1)
		if e.Mul(c, linalg.NewView(slices.Repeat([]float64{1}, 35), 1, 35), x.View()); !math.IsInf(c.At(0, 0), 1) {
			t.Errorf("got %v, want +Inf", c.At(0, 0))
		}
	})
}

func TestSparseBytesTimesManyColumns(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for _, every := range []int{1, 20, 5000} {
			random := seeded(every)
			a, b, c := sparseBytes(random, 35, 401, every), integers[float32](random, 401, 75), normal(random, 35, 75)
			if e.Mul(c, a, b); !mat.Equal(asGonum(c), product(elements(a), elements(b))) {
				t.Errorf("with one byte in %d set, the product differs from gonum", every)
			}
		}
	})
}

// These shapes take each way of sharing out work.
func TestProductsAreRightAndIgnoreThreads(t *testing.T) {
	skipLarge(t)
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for _, s := range [][3]int{
			{331, 509, 300}, {1601, 70, 40}, {37, 41, 20_011}, {9001, 10, 101},
			{3, 2003, 700}, {97, 97, 97}, {1, 9001, 1003}, {130, 130, 4200},
		} {
			random := seeded(s[0])
			a, b := normal(random, s[0], s[2]), normal(random, s[2], s[1])
			side := min(s[0], 1601)
			var first []float64
			for _, e.Threads = range []int{1, 2, 7} {
				c, gram := linalg.NewDense(s[0], s[1]), linalg.NewDense(side, side)
				top := a.Slice(0, side, 0, s[2])
				e.Mul(c, a.View(), b.View())
				e.Gram(gram, linalg.Lower, top.View().T())
				if first != nil {
					if !slices.Equal(first, slices.Concat(c.Data, gram.Data)) {
						t.Errorf("%v: %d threads give other bits than one", s, e.Threads)
					}
					continue
				}
				first = slices.Concat(c.Data, gram.Data)
				want := linalg.NewDense(side, side)
				setHalf(want, linalg.Lower, product(asGonum(top), asGonum(top).T()))
				if !mat.EqualApprox(asGonum(c), product(asGonum(a), asGonum(b)), 1e-10) ||
					!floats.EqualApprox(gram.Data, want.Data, 1e-10) {
					t.Errorf("%v differs from gonum", s)
				}
			}
		}
	})
}

//go:noinline
func atDepth(frames int, work func()) byte {
	var frame [16]byte
	if frames == 0 {
		work()
		return 0
	}
	frame[frames%len(frame)] = atDepth(frames-1, work)
	return frame[0]
}

// Kernels get arguments that live on the stack, and the portable ones can grow it.
func TestTheStackMayMoveInsideAKernel(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		random := seeded(1)
		a, b, x := integers[float64](random, 3, 3), integers[float64](random, 12, 3).T(), integers[uint8](random, 9, 13)
		results := func() []float64 {
			c, gram, outer := linalg.NewDense(3, 12), linalg.NewDense(13, 13), linalg.NewDense(9, 9)
			e.Mul(c, a, b)
			e.Gram(gram, linalg.Upper, x)
			e.Gram(outer, linalg.Upper, x.T())
			return slices.Concat(c.Data, gram.Data, outer.Data)
		}
		want := results()
		for frames := range 600 {
			done := make(chan []float64)
			go atDepth(frames, func() { done <- results() })
			if !slices.Equal(<-done, want) {
				t.Fatalf("wrong under %d frames", frames)
			}
		}
	})
}

func TestEmptyDepthOnlyScales(t *testing.T) {
	c := linalg.Dense{Rows: 1, Cols: 2, Stride: 2, Data: []float64{math.NaN(), 1}}
	linalg.Engine{}.Mul(c, linalg.NewView[float64](nil, 1, 0), linalg.NewView[uint8](nil, 0, 2))
	if !slices.Equal(c.Data, []float64{0, 0}) {
		t.Errorf("got %v, want zeros", c.Data)
	}
}

func TestMismatchedShapesPanic(t *testing.T) {
	defer func() {
		if got := recover(); got != "linalg: dimension mismatch: A must have a column for each row of B" {
			t.Errorf("recovered %v", got)
		}
	}()
	linalg.Engine{}.Mul(linalg.NewDense(2, 2), linalg.NewDense(2, 3).View(), linalg.NewDense(2, 2).View())
}

func TestCopyFrom(t *testing.T) {
	random := seeded(1)
	for n := range 90 {
		rows, cols := []int{70, 3, 70}[n%3], []int{261, 261, 5}[n%3]
		v, d := anyView(random, rows, cols), normal(random, rows, cols)
		if d.CopyFrom(v); !mat.Equal(asGonum(d), elements(v)) {
			t.Fatal("the copy differs")
		}
	}
}
