package micro_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

var (
	allKinds = []micro.Kind{micro.Float64, micro.Float32, micro.Float16, micro.Uint8, micro.Int8}
	allBands = []micro.Band{
		micro.Everything(), micro.UpperTriangle(), micro.LowerTriangle(), micro.UpperTriangle().From(5, 0),
	}
)

func inBand(b micro.Band, i, j int) bool { return b.Lo <= j-i && j-i <= b.Hi }

// A fixture has random numbers, and arenas for two inputs and an output.
type fixture struct {
	*rand.Rand
	a, b, c *kerneltest.Arena
}

// eachShape runs test on every back end, at every size up to a little more than a tile.
func eachShape(t *testing.T, test func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int)) {
	kerneltest.EachBackend(t, func(t *testing.T, public *kernels.Backend) {
		backend := (*micro.Backend)(public)
		const size = 1 << 18
		f := fixture{
			rand.New(rand.NewPCG(1, 2)),
			kerneltest.NewArena(t, size), kerneltest.NewArena(t, size), kerneltest.NewArena(t, size),
		}
		sizes := backend.Sizes()
		for rows := 1; rows <= 2*sizes.Strip+1; rows++ {
			for cols := 1; cols <= sizes.TileCols+2*sizes.Strip+1; cols++ {
				test(t, backend, f, rows, cols)
			}
		}
	})
}

// adjusted returns a matrix that, half of the time, has a shift and a scale.
func (f fixture) adjusted(kind micro.Kind, rows, cols int) micro.Matrix {
	m := kerneltest.Matrix(f.Rand, f.a, kind, rows, cols, cols+f.IntN(3))
	if f.IntN(2) == 0 {
		m.Shift = kerneltest.Fill(f.Rand, kerneltest.Take[float64](f.b, cols))
		m.Scale = kerneltest.Fill(f.Rand, make([]float64, rows))
	}
	return m
}

// output returns a guarded matrix, and a copy in which to build the right answer.
func (f fixture) output(rows, cols int) (got, want []float64, stride int) {
	stride = cols + f.IntN(3)
	got = kerneltest.Fill(f.Rand, kerneltest.Take[float64](f.c, kerneltest.Extent(rows, cols, stride)))
	return got, slices.Clone(got), stride
}

// packed returns a guarded panel of small integers.
func (f fixture) packed(backend *micro.Backend, arena *kerneltest.Arena, kind micro.Kind, rows, cols int) micro.Panel {
	size := backend.PanelSize(kind, rows, cols)
	if kind == micro.Float32 {
		buffer := kerneltest.Fill(f.Rand, kerneltest.Take[float32](arena, 2*size))
		return backend.Panel(kind, unsafe.Slice((*float64)(unsafe.Pointer(&buffer[0])), size), rows)
	}
	return backend.Panel(kind, kerneltest.Fill(f.Rand, kerneltest.Take[float64](arena, size)), rows)
}

func TestPack(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		for _, kind := range allKinds {
			src, to := f.adjusted(kind, rows, cols), allKinds[f.IntN(2)]
			straight := f.packed(backend, f.c, to, rows, cols)
			transposed := backend.Panel(to, make([]float64, backend.PanelSize(to, cols, rows)), cols)
			backend.Pack(straight, &src, false)
			backend.Pack(transposed, &src, true)
			for i := range rows {
				for j := range cols {
					if want := src.At(i, j); straight.Get(i, j) != want || transposed.Get(j, i) != want {
						t.Fatalf("kind %d to %d, %d×%d: element (%d, %d) is wrong", kind, to, rows, cols, i, j)
					}
				}
			}
		}
	})
}

func TestAddRowsDD(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		for _, kind := range allKinds {
			src, stride := f.adjusted(kind, rows, cols), (cols+7)&^7
			src.Shift, src.Scale = nil, nil
			words := kerneltest.Take[float64](f.c, 2*3*stride)
			clear(words)
			groups, scales, want := make([]int32, rows), make([]float64, rows), make([]dd.Float, 3*cols)
			for i := range groups {
				groups[i], scales[i] = f.Int32N(3), math.Exp(8*f.NormFloat64())
				for j := range cols {
					sum := &want[int(groups[i])*cols+j]
					*sum = sum.Add(dd.Product(src.At(i, j), scales[i]))
				}
			}
			src.Scale = scales
			backend.AddRowsDD(words, stride, &src, groups)
			for n, sum := range want {
				place := n/cols*stride + n%cols
				miss := dd.Sum(words[place], words[3*stride+place]).Sub(sum).Hi
				if !(math.Abs(miss) <= 1e-26*slices.Max(scales)) {
					t.Fatalf("kind %d, %d×%d: element %d is out by %g", kind, rows, cols, n, miss)
				}
			}
		}
	})
}

func TestAddRows(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		for _, kind := range allKinds {
			src, stride := f.adjusted(kind, rows, cols), (cols+7)&^7
			totals := kerneltest.Take[float64](f.c, 3*stride)
			clear(totals)
			groups, want := make([]int32, rows), make([]float64, 3*cols)
			for i := range groups {
				groups[i] = f.Int32N(3)
				for j := range cols {
					want[int(groups[i])*cols+j] += src.At(i, j)
				}
			}
			backend.AddRows(micro.Strided(totals, stride, 1), &src, groups)
			for group := range 3 {
				if !slices.Equal(totals[group*stride:][:cols], want[group*cols:][:cols]) {
					t.Fatalf("kind %d, %d×%d: group %d is wrong", kind, rows, cols, group)
				}
			}
		}
	})
}

func TestUnpack(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		packed := kerneltest.Fill(f.Rand, kerneltest.Take[float64](f.a, backend.PanelSize(micro.Float64, rows, cols)))
		src := backend.Panel(micro.Float64, packed, rows)
		for n := range 3 * len(allBands) {
			u := micro.Unpacking{
				Src: src, Rows: rows, Cols: cols, Band: allBands[n/3], Transpose: n%3 == 1, Add: n%3 == 2,
			}
			got, want, stride := f.output(rows, cols)
			if u.Transpose {
				got, want, stride = f.output(cols, rows)
			}
			u.Dst = micro.Strided(got, stride, 1)
			for i := range rows {
				for j := range cols {
					switch {
					case !inBand(u.Band, i, j):
					case u.Transpose:
						want[j*stride+i] = *src.At(i, j)
					case u.Add:
						want[i*stride+j] += *src.At(i, j)
					default:
						want[i*stride+j] = *src.At(i, j)
					}
				}
			}
			if backend.Unpack(&u); !slices.Equal(got, want) {
				t.Fatalf("%d×%d, case %d is wrong", rows, cols, n)
			}
		}
	})
}

func TestDots(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, length int) {
		for _, kind := range allKinds {
			outputs := 1 + f.IntN(11)
			x := kerneltest.Matrix(f.Rand, f.a, kind, rows, length, length+f.IntN(3))
			w := kerneltest.Matrix(f.Rand, f.b, micro.Float64, outputs, length, length+f.IntN(3))
			c, want, stride := f.output(rows, outputs)
			for i := range rows {
				for j := range outputs {
					want[i*stride+j] *= 3
					for k := range length {
						want[i*stride+j] += 2 * x.At(i, k) * w.At(j, k)
					}
				}
			}
			if backend.Dots(micro.Strided(c, stride, 1), 2, &x, &w, 3); !slices.Equal(c, want) {
				t.Fatalf("kind %d, %d×%d×%d is wrong", kind, rows, outputs, length)
			}
		}
	})
}

func TestScaleColumns(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		stride := backend.WholeStrips(cols)
		src := kerneltest.Fill(f.Rand, kerneltest.Take[float64](f.a, rows*stride))
		factors := kerneltest.Fill(f.Rand, kerneltest.Take[float64](f.b, stride))
		dst := kerneltest.Take[float64](f.c, len(src))
		backend.ScaleColumns(dst, src, factors, rows, cols, stride)
		for n, got := range dst {
			if got != src[n]*factors[n%stride] {
				t.Fatalf("%d×%d: element %d is wrong", rows, cols, n)
			}
		}
	})
}

func TestFindLeaders(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		cols = 2 + (cols-1)*(1+rows%2)
		x, _, stride := f.output(rows, cols)
		var l micro.Leaders
		backend.FindLeaders(&l, x, rows, cols, stride)
		for i := range rows {
			row := x[i*stride:][:cols]
			sorted := slices.Sorted(slices.Values(row))
			if l.Top[i] != sorted[cols-1] || l.Second[i] != sorted[cols-2] || l.Best[i] != slices.Index(row, l.Top[i]) {
				t.Fatalf("%v is led by %v at %d, and then %v", row, l.Top[i], l.Best[i], l.Second[i])
			}
		}
	})
}

func TestExp(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		x := kerneltest.Take[float64](f.c, cols)
		for i := range x {
			x[i] = (2*f.Float64() - 1) * 707 / float64(rows*rows)
		}
		before := slices.Clone(x)
		backend.Exp(x)
		for i, got := range x {
			if want := math.Exp(before[i]); !(math.Abs(got-want) <= 0x1p-51*want) {
				t.Fatalf("exp(%v) is %v, want %v", before[i], got, want)
			}
		}
		edges := []float64{0, -1000, math.Inf(-1), 1000, math.NaN()}
		backend.Exp(edges)
		if edges[0] != 1 || edges[1] != 0 || edges[2] != 0 || !(edges[3] > 1e307) || !math.IsNaN(edges[4]) {
			t.Fatalf("at the edges it gives %v", edges)
		}
	})
}

func TestExpColumns(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		stride := backend.WholeStrips(cols)
		x := kerneltest.Fill(f.Rand, kerneltest.Take[float64](f.a, rows*stride))
		offsets := kerneltest.Fill(f.Rand, make([]float64, rows))
		offsets[0] += float64(1000 * f.IntN(2))
		before := slices.Clone(x)
		tops, totals := kerneltest.Take[float64](f.b, stride), kerneltest.Take[float64](f.c, stride)
		backend.ExpColumns(x, offsets, tops, totals, cols, stride)
		for j := range cols {
			top, total := math.Inf(-1), 0.0
			for k, offset := range offsets {
				top = max(top, before[k*stride+j]+offset)
			}
			for k, offset := range offsets {
				got, want := x[k*stride+j], math.Exp(before[k*stride+j]+offset-top)
				if total += got; !(math.Abs(got-want) <= 0x1p-51*want+math.Exp(-708)) {
					t.Fatalf("%d×%d: element (%d, %d) is %v, want %v", rows, cols, k, j, got, want)
				}
			}
			if tops[j] != top || totals[j] != total {
				t.Fatalf("%d×%d: column %d has top %v and total %v, want %v and %v",
					rows, cols, j, tops[j], totals[j], top, total)
			}
		}
	})
}

func TestSubstitute(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		u := micro.Strided(kerneltest.Fill(f.Rand, kerneltest.Take[float64](f.a, rows*rows)), rows, 1)
		want := kerneltest.Fill(f.Rand, make([]float64, rows*cols))
		x := f.packed(backend, f.c, micro.Float64, rows, cols)
		for i := range rows {
			*u.At(i, i) = 4
			for j := range cols {
				*x.At(i, j) = 0
				for k := range i + 1 {
					*x.At(i, j) += *u.At(k, i) * want[k*cols+j]
				}
			}
		}
		backend.Substitute(&micro.Substitution{X: x, T: u, Rows: rows, Cols: cols})
		for n, want := range want {
			if got := *x.At(n/cols, n%cols); got != want {
				t.Fatalf("%d×%d: element %d is %v, want %v", rows, cols, n, got, want)
			}
		}
	})
}

// Whole numbers, with powers of two on the diagonal, make every step exact.
func TestFactorAndSubstituteAtHome(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		factor, transposed, fresh := rows%2 == 0, f.IntN(2) == 0, f.IntN(2) == 0
		if rows = backend.WholeStrips(rows); factor {
			rows = cols
		}
		data, want, stride := f.output(rows, cols)
		step, lane := stride, 1
		if transposed {
			data, want, stride = f.output(cols, rows)
			step, lane = 1, stride
		}
		u, solution := make([]float64, rows*rows), kerneltest.Fill(f.Rand, make([]float64, rows*cols))
		for i := range rows {
			kerneltest.Fill(f.Rand, u[i*rows:][i:rows])[0] = 4
		}
		home := micro.Strided(data, step, lane)
		x := f.packed(backend, f.a, micro.Float64, rows, cols)
		s := micro.Substitution{
			X: x, T: micro.Strided(u, rows, 1), Home: &home, Rows: rows, Cols: cols, Fresh: fresh, Factor: factor,
		}
		if factor {
			s.T, solution = x, u
		}
		for n, element := range solution {
			if i, j := n/cols, n%cols; i <= j || !factor {
				if *home.At(i, j), want[i*step+j*lane] = 0, element; !fresh {
					*home.At(i, j) = -*x.At(i, j)
				}
				for k := range i + 1 {
					*home.At(i, j) += u[k*rows+i] * solution[k*cols+j]
				}
			}
		}
		good := backend.Substitute(&s)
		if good != rows || !slices.Equal(data, want) || *x.At(rows-1, cols-1) != solution[rows*cols-1] {
			t.Fatalf("%d×%d is wrong: factor %v, transposed %v, fresh %v", rows, cols, factor, transposed, fresh)
		}
	})
}

func TestReachingOutsideTheDataPanics(t *testing.T) {
	backend := micro.Best()
	short, roomy := micro.Strided(make([]float64, 63), 8, 1), micro.Strided(make([]float64, 64), 8, 1)
	src := micro.MatrixOf(make([]float32, 64), 8, 8, 8)
	multiply := func(a, b, c micro.Panel) func() {
		return func() { backend.Multiply(&micro.Product{A: a, B: b, C: c, Rows: 8, Cols: 8, Depth: 8}) }
	}
	for name, misuse := range map[string]func(){
		"A":              multiply(short, roomy, roomy),
		"B":              multiply(roomy, short, roomy),
		"C":              multiply(roomy, roomy, short),
		"Pack":           func() { backend.Pack(short, &src, false) },
		"group":          func() { backend.AddRows(roomy, &src, []int32{0, 0, 0, 8, 0, 0, 0, 0}) },
		"negative group": func() { backend.AddRows(roomy, &src, []int32{0, 0, 0, -1, 0, 0, 0, 0}) },
		"MatrixOf":       func() { micro.MatrixOf(make([]uint8, 63), 8, 8, 8) },
	} {
		t.Run(name, func(t *testing.T) {
			want := "kernels: index out of range"
			if name == "MatrixOf" {
				want = "kernels: data is too short for the rows, columns and stride"
			}
			defer func() {
				if got := recover(); got != want {
					t.Errorf("recovered %v", got)
				}
			}()
			misuse()
		})
	}
}
