package linalg_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// pairedAndPlain returns two engines that differ only in their tiles.
func pairedAndPlain(t *testing.T) (paired, plain linalg.Engine) {
	var err error
	if paired.Backend, err = kernels.Lookup("avx512paired"); err != nil {
		t.Skip(err)
	}
	if plain.Backend, err = kernels.Lookup("avx512"); err != nil {
		t.Fatal(err)
	}
	return paired, plain
}

// A gramMethod sets the upper half of a float64 matrix to XᵀX, in some arithmetic.
type gramMethod struct {
	name      string
	subnormal float64
	gram      func(e linalg.Engine, c linalg.Dense, x linalg.View)
}

var gramMethods = []gramMethod{
	{"float64", 0x1p-1060, func(e linalg.Engine, c linalg.Dense, x linalg.View) { e.Gram(c, linalg.Upper, x) }},
	{"mixed", 0x1p-140, func(e linalg.Engine, c linalg.Dense, x linalg.View) {
		e.GramAddMixed(c, linalg.Upper, 1, x, 0)
	}},
	{"float32", 0x1p-140, func(e linalg.Engine, c linalg.Dense, x linalg.View) {
		single := newDense32(c.Rows, c.Cols)
		e.GramAdd32(single, linalg.Upper, 1, x, 0)
		c.CopyFrom(single.View())
	}},
}

func (m gramMethod) of(e linalg.Engine, x linalg.Dense) linalg.Dense {
	c := linalg.NewDense(x.Cols, x.Cols)
	m.gram(e, c, x.View())
	return c
}

// A columnKind gives the elements of column j, one after another.
type columnKind func(random *rand.Rand, i, j int) float64

func gaussian(random *rand.Rand, _, _ int) float64 { return random.NormFloat64() }

func columnKinds(subnormal float64) map[string]columnKind {
	// Only some columns are of each kind, so that they also meet ordinary ones.
	everyThird := func(kind columnKind) columnKind {
		return func(random *rand.Rand, i, j int) float64 {
			if j%3 != 1 {
				return random.NormFloat64()
			}
			return kind(random, i, j)
		}
	}
	return map[string]columnKind{
		"normal": gaussian,
		"scales from 1e-12 to 1e12": func(random *rand.Rand, _, j int) float64 {
			return random.NormFloat64() * math.Pow(10, float64(j%25-12))
		},
		"offset":        func(random *rand.Rand, _, j int) float64 { return float64(j) + random.NormFloat64() },
		"zero":          everyThird(func(*rand.Rand, int, int) float64 { return 0 }),
		"constant":      func(_ *rand.Rand, _, j int) float64 { return 0.1 * float64(j+1) },
		"some constant": everyThird(func(_ *rand.Rand, _, j int) float64 { return 0.1 * float64(j) }),
		"one-hot": everyThird(func(_ *rand.Rand, i, j int) float64 {
			if i%67 == j/3 {
				return 1
			}
			return 0
		}),
		"heavy-tailed": func(random *rand.Rand, _, _ int) float64 {
			return random.NormFloat64() / random.NormFloat64()
		},
		"subnormal": func(random *rand.Rand, _, j int) float64 {
			if j%50 == 7 {
				return subnormal * float64(random.IntN(100))
			}
			return 1e9 * random.NormFloat64()
		},
	}
}

// columns returns float32 values, but for float64's subnormals, so that no method rounds its input.
func columns(kind columnKind, rows, cols int) linalg.Dense {
	random, x := seeded(rows), linalg.NewDense(rows, cols)
	for n := range x.Data {
		x.Data[n] = kind(random, n/cols, n%cols)
		if math.Abs(x.Data[n]) > 1e-300 {
			x.Data[n] = float64(float32(x.Data[n]))
		}
	}
	return x
}

// gramErrors returns each result's greatest error beside √(GᵢᵢGⱼⱼ). It leaves out a diagonal
// element that is too small for the method to hold.
func gramErrors(x linalg.Dense, least float64, results ...linalg.Dense) []float64 {
	byColumn, norms := x.View().T().Clone(), make([]float64, x.Cols)
	for j := range norms {
		norms[j] = floats.Norm(byColumn.Row(j), 2)
	}
	worst := make([]float64, len(results))
	for i := range norms {
		for j := i; j < len(norms); j++ {
			var exact dd.Float
			for k, element := range byColumn.Row(i) {
				exact = exact.Add(dd.Product(element, byColumn.At(j, k)))
			}
			for n, c := range results {
				if miss := math.Abs(exact.Sub(dd.Of(c.At(i, j))).Hi); !(miss <= least) {
					worst[n] = max(worst[n], miss/norms[i]/norms[j])
				}
			}
		}
	}
	return worst
}

func TestPairedGramIsAsAccurateAsPlain(t *testing.T) {
	paired, plain := pairedAndPlain(t)
	depths := []int{130, 901}
	if testing.Short() {
		depths = depths[:1]
	}
	for _, method := range gramMethods {
		for name, kind := range columnKinds(method.subnormal) {
			for _, depth := range depths {
				x := columns(kind, depth, 197)
				got, want := method.of(paired, x), method.of(plain, x)
				if slices.Equal(got.Data, want.Data) {
					t.Errorf("%s, %s, %d rows: the tiles were not paired", method.name, name, depth)
				}
				worst := gramErrors(x, method.subnormal, got, want)
				t.Logf("%s, %s, %d rows: %.2f times the error", method.name, name, depth, worst[0]/worst[1])
				if !(worst[0] <= 4*worst[1]) {
					t.Errorf("%s, %s, %d rows: errors of %v, paired and plain", method.name, name, depth, worst)
				}
			}
		}
	}
}

func TestPairedGramIsExactOnSmallIntegers(t *testing.T) {
	paired, plain := pairedAndPlain(t)
	x := columns(func(random *rand.Rand, _, j int) float64 {
		return float64(random.IntN(1+j%64) - j%2*(j%32)) // zeros, bits, and up to 63
	}, 1000, 200)
	for _, method := range gramMethods {
		if !slices.Equal(method.of(paired, x).Data, gramMethods[0].of(plain, x).Data) {
			t.Errorf("%s is not exact", method.name)
		}
	}
}

func TestPairedGramKeepsWhatIsNotFiniteToItsColumns(t *testing.T) {
	paired, plain := pairedAndPlain(t)
	x := columns(gaussian, 500, 200)
	x.Row(3)[0] = math.Inf(1)
	x.Row(499)[77] = math.NaN()
	x.Row(260)[130] = math.Inf(-1)
	x.Row(9)[199] = 1e200 // its square overflows
	for _, method := range gramMethods {
		got, want := method.of(paired, x), method.of(plain, x)
		for n, element := range want.Data {
			same := floats.Same(got.Data[n:n+1], want.Data[n:n+1])
			if !same && !(math.Abs(got.Data[n]-element) < 1e-3) {
				t.Fatalf("%s: element (%d, %d) is %v, want %v", method.name, n/200, n%200, got.Data[n], element)
			}
		}
	}
}

// Threads cut C in different places, which must change neither the tile that an element gets nor its rounding.
func TestPairedGramIgnoresThreads(t *testing.T) {
	paired, _ := pairedAndPlain(t)
	for _, shape := range [][2]int{{700, 331}, {4200, 201}} {
		x := columns(gaussian, shape[0], shape[1])
		x.Row(5)[40] = math.Inf(1)
		for i := range x.Rows {
			x.Row(i)[150] *= 1e-200
		}
		start := normal(seeded(1), x.Cols, x.Cols)
		for _, half := range halves {
			var first []float64
			for _, paired.Threads = range []int{1, 2, 5, 12} {
				double, mixed, single := cloneAll(start), cloneAll(start), narrowed(start)
				paired.GramAdd(double, half, 0.3, x.View(), 0.7)
				paired.GramAddMixed(mixed, half, 0.3, x.View(), 0.7)
				paired.GramAdd32(single, half, 0.3, x.View(), 0.7)
				all := slices.Concat(double.Data, mixed.Data, single.View().Clone().Data)
				if first == nil {
					first = all
				} else if !floats.Same(all, first) {
					t.Errorf("%v: %d threads give other bits than one", shape, paired.Threads)
				}
			}
		}
	}
}

// The residual of each element is measured beside √(AᵢᵢAⱼⱼ), which LAPACK's norms would hide for small columns.
func TestPairedCholeskyIsAccurateAtEveryScale(t *testing.T) {
	paired, plain := pairedAndPlain(t)
	const n = 400
	dense := positiveDefinite(seeded(1), n, 1e8, 1)
	for name, element := range map[string]func(i, j int) float64{
		"scales from 1e-12 to 1e12": func(i, j int) float64 {
			return dense.At(i, j) * math.Pow(10, float64(i%25+j%25-24))
		},
		"some scales of 1e-140": func(i, j int) float64 {
			return dense.At(i, j) * math.Pow(1e-140, float64(i%150/149+j%150/149))
		},
		"decay to subnormals": func(i, j int) float64 { return math.Exp(-3 * math.Abs(float64(i-j))) },
		"banded":              func(i, j int) float64 { return max(0, 20-math.Abs(float64(i-j))) },
	} {
		a := mat.NewDense(n, n, nil)
		a.Apply(func(i, j int, _ float64) float64 { return element(i, j) }, a)
		for _, half := range halves {
			var worst [2]float64
			for k, e := range []linalg.Engine{paired, plain} {
				u, err := e.Cholesky(halfOnly(half, a), half)
				if err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				factor := linalg.Dense(mat.DenseCopyOf(expand(u)).RawMatrix())
				for i, squares := range gramMethods[0].of(plain, factor).Data {
					if i, j := i/n, i%n; i <= j {
						scale := math.Sqrt(a.At(i, i)) * math.Sqrt(a.At(j, j))
						worst[k] = max(worst[k], math.Abs(squares-a.At(i, j))/scale)
					}
				}
			}
			if !(worst[0] <= 4*worst[1] && worst[0] < 100*epsilon) {
				t.Errorf("%s: residuals of %v, paired and plain", name, worst)
			}
		}
	}
}

func TestPairedCholeskyNamesTheColumnThatIsNotFinite(t *testing.T) {
	paired, _ := pairedAndPlain(t)
	for _, bad := range []float64{math.NaN(), math.Inf(1), 1e200} {
		a := positiveDefinite(seeded(1), 400, 10, 1)
		a.Set(20, 333, bad)
		_, err := paired.Cholesky(halfOnly(linalg.Upper, a), linalg.Upper)
		if failure, ok := errors.AsType[*linalg.PivotError](err); !ok || failure.Index != 333 {
			t.Errorf("with %v in column 333, got %v", bad, err)
		}
	}
}
