package linalg_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mnistridge/mnistridge/linalg"
)

func newDense32(rows, cols int) linalg.Dense32 {
	return linalg.Dense32{Rows: rows, Cols: cols, Stride: cols, Data: make([]float32, rows*cols)}
}

// narrowed rounds a matrix, and what lies between its rows.
func narrowed(d linalg.Dense) linalg.Dense32 {
	data := make([]float32, len(d.Data))
	for i, x := range d.Data {
		data[i] = float32(x)
	}
	return linalg.Dense32{Rows: d.Rows, Cols: d.Cols, Stride: d.Stride, Data: data}
}

// slightView returns integers so small that their sums of products are exact in float32.
func slightView(t *rapid.T, rows, cols int) linalg.View {
	transposed := rapid.Bool().Draw(t, "transposed")
	if transposed {
		rows, cols = cols, rows
	}
	d := normal(seeded(rapid.Int().Draw(t, "seed")), rows, cols)
	for i, x := range d.Data {
		d.Data[i] = math.Round(3 * x)
	}
	v := narrowed(d).View()
	switch rapid.IntRange(0, 3).Draw(t, "form") {
	case 0:
		v = d.View()
	case 1: // The shift must be taken before the elements are rounded.
		for i := range d.Data {
			d.Data[i] += 1e12
		}
		v = d.View().Shifted(slices.Repeat([]float64{1e12}, cols)).Scaled(slices.Repeat([]float64{2}, rows))
	}
	if transposed {
		return v.T()
	}
	return v
}

func TestFloat32ProductsEqualGonums(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		rapid.Check(t, func(t *rapid.T) {
			rows, cols, depth := size(t, "rows"), size(t, "cols"), size(t, "depth")
			alpha := float64(rapid.IntRange(-1, 2).Draw(t, "alpha"))
			beta := float64(rapid.IntRange(-1, 2).Draw(t, "beta"))
			a, b := slightView(t, rows, depth), slightView(t, depth, cols)
			gram, half := rapid.Bool().Draw(t, "gram"), rapid.SampledFrom(halves).Draw(t, "half")
			if gram {
				b, cols = a.T(), rows
			}
			mixed := normal(seeded(rows), rows, cols)
			for i, x := range mixed.Data {
				mixed.Data[i] = math.Round(100 * x)
			}
			single, want, exact := narrowed(mixed), cloneAll(mixed), product(elements(a), elements(b))
			exact.Apply(func(i, j int, x float64) float64 { return alpha*x + beta*want.At(i, j) }, exact)
			if gram {
				setHalf(want, half, exact)
				e.GramAdd32(single, half, float32(alpha), b, float32(beta))
				e.GramAddMixed(mixed, half, alpha, b, beta)
			} else {
				asGonum(want).Copy(exact)
				e.MulAdd32(single, float32(alpha), a, b, float32(beta))
				e.MulAddMixed(mixed, alpha, a, b, beta)
			}
			if !slices.Equal(mixed.Data, want.Data) || !slices.Equal(single.Data, narrowed(want).Data) {
				t.Fatal("results differ")
			}
		})
	})
}

// Each run of 384 products is exact in float32, but their total is far past 2²⁴.
func TestMixedSumsAreDrainedIntoFloat64(t *testing.T) {
	rows, cols := 12_001, 200
	if testing.Short() {
		cols = 20
	}
	random, pixels := seeded(1), make([]uint8, rows*cols)
	for i := range pixels {
		pixels[i] = uint8(40 + random.IntN(24))
	}
	x, want := linalg.NewView(pixels, rows, cols), linalg.NewDense(cols, cols)
	linalg.Engine{}.Gram(want, linalg.Upper, x)
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		gram, general := linalg.NewDense(cols, cols), linalg.NewDense(cols, cols)
		e.GramAddMixed(gram, linalg.Upper, 1, x, 0)
		e.MulAddMixed(general, 1, x.T(), x, 0)
		if !slices.Equal(gram.Data, want.Data) || !slices.Equal(general.Row(0), want.Row(0)) {
			t.Error("the sums are not exact")
		}
	})
}

// These shapes take each way of sharing out work, and each narrow edge.
func TestProductsInEveryArithmeticIgnoreThreads(t *testing.T) {
	skipLarge(t)
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for _, s := range [][3]int{
			{331, 513, 300}, {37, 41, 20_011}, {9001, 17, 101}, {1500, 162, 200},
			{3, 2003, 700}, {1, 9001, 1003}, {4001, 3, 500},
		} {
			random := seeded(s[0])
			a, b, start := normal(random, s[0], s[2]), normal(random, s[2], s[1]), normal(random, s[0], s[1])
			byColumns := a.View().T().Clone()
			for _, a := range [][2]linalg.View{
				{a.View(), narrowed(a).View()}, {byColumns.View().T(), narrowed(byColumns).View().T()},
			} {
				var first []float64
				for _, e.Threads = range []int{1, 7} {
					double, mixed, single := cloneAll(start), cloneAll(start), narrowed(start)
					e.MulAdd(double, 0.3, a[0], b.View(), 0.7)
					e.MulAddMixed(mixed, 0.3, a[1], narrowed(b).View(), 0.7)
					e.MulAdd32(single, 0.3, a[1], narrowed(b).View(), 0.7)
					all := slices.Concat(double.Data, mixed.Data, single.View().Clone().Data)
					if first != nil && !slices.Equal(all, first) {
						t.Errorf("%v: %d threads give other bits than one", s, e.Threads)
					}
					first = all
					if !mat.EqualApprox(asGonum(mixed), asGonum(double), 1e-3) ||
						!mat.EqualApprox(elements(single.View()), asGonum(double), 1e-3) {
						t.Errorf("%v: float32 is far from float64", s)
					}
				}
			}
		}
	})
}
