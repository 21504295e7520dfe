package numpy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/x448/float16"

	"github.com/mnistridge/mnistridge/internal/micro"
)

func TestTypesAndOrders(t *testing.T) {
	for _, test := range []struct {
		name   string
		values any
		want   []float64
		kind   micro.Kind
	}{
		{"b1", []bool{true, true, false, true}, []float64{1, 1, 0, 1}, micro.Uint8},
		{"u1", []uint8{0, 1, 2, 255}, []float64{0, 1, 2, 255}, micro.Uint8},
		{"i1", []int8{0, 1, 2, 127}, []float64{0, 1, 2, 127}, micro.Uint8},
		{"i1", []int8{0, 1, 2, -1}, []float64{0, 1, 2, -1}, micro.Int8},
		{"u2", []uint16{0, 1, 2, 256}, []float64{0, 1, 2, 256}, micro.Float64},
		{"i2", []int16{-300, 1, 2, 3}, []float64{-300, 1, 2, 3}, micro.Float64},
		{"u4", []uint32{0, 1, 2, 1<<32 - 1}, []float64{0, 1, 2, 1<<32 - 1}, micro.Float64},
		{"i4", []int32{0, 1, 2, -1<<31 + 1}, []float64{0, 1, 2, -1<<31 + 1}, micro.Float64},
		{"u8", []uint64{0, 1, 1 << 53, 3 << 62}, []float64{0, 1, 1 << 53, 3 << 62}, micro.Float64},
		{"i8", []int64{0, 1, 2, 255}, []float64{0, 1, 2, 255}, micro.Uint8},
		{"i8", []int64{0, 1, 1 - 1<<53, -1 << 63}, []float64{0, 1, 1 - 1<<53, -1 << 63}, micro.Float64},
		{"f2", []float16.Float16{0, 0x3c00, 0xc000, 0x3800}, []float64{0, 1, -2, 0.5}, micro.Float16},
		{"f4", []float32{0, 1, -2, 0.5}, []float64{0, 1, -2, 0.5}, micro.Float32},
		{"f8", []float64{0, 1, 0.1, math.Inf(1)}, []float64{0, 1, 0.1, math.Inf(1)}, micro.Float64},
	} {
		w := test.want
		transposed := []float64{w[0], w[2], w[1], w[3]}
		for format, want := range map[string][]float64{"<%s": w, ">%s": w, "<%s F": transposed, ">%s F": transposed} {
			descr := fmt.Sprintf(format, test.name)
			got := load(t, save(t, encode(descr, test.values, 2, 2)), Options{})
			if !slices.Equal(got.x, want) || got.sizes[0] != test.kind.Size() || got.labels != nil {
				t.Errorf("%s: got %+v, want %v of kind %v", descr, got, want, test.kind)
			}
		}
	}
}

func TestImagesSavedByNumPy(t *testing.T) {
	var pixels []float64
	for i := range 24 {
		pixels = append(pixels, float64(i))
	}
	for version := 1; version <= 3; version++ {
		path := fmt.Sprintf("../../datasets/npy/testdata/images-v%d.npy", version)
		if s := open(t, path, Options{}).Schema(); s.Rows != 2 || s.Features != 12 || s.Height != 3 || s.Width != 4 {
			t.Errorf("got the schema %+v", s)
		}
		if got := load(t, path, Options{}).x; !slices.Equal(got, pixels) {
			t.Errorf("%s holds %v", path, got)
		}
	}
}

func TestChannels(t *testing.T) {
	for shape, want := range map[[3]int][2]int{{3, 4, 1}: {3, 4}, {1, 3, 4}: {3, 4}, {2, 2, 3}: {}} {
		file := encode("|u1", make([]byte, 12), 1, shape[0], shape[1], shape[2])
		if s := open(t, save(t, file), Options{}).Schema(); s.Features != 12 || [2]int{s.Height, s.Width} != want {
			t.Errorf("rows of shape %v have the schema %+v", shape, s)
		}
	}
}

func TestOtherWritersHeaders(t *testing.T) {
	// The keys are out of order, and nothing pads the data to an alignment.
	file := withHeader(`{"shape":(2L,),"fortran_order":False,"descr":"<f4" }` + "\n")
	file = append(file, 0, 0, 0x80, 0x3f, 0, 0, 0, 0x40)
	if got := load(t, save(t, file), Options{}).x; !slices.Equal(got, []float64{1, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestManyBlocks(t *testing.T) {
	const rows = 1<<18 + 1000
	x, y := make([]int32, 2*rows), make([]int16, rows)
	for i := range rows {
		x[i], x[rows+i], y[i] = int32(i%251), int32(i%241), int16(i%7)
	}
	x[2*rows-1] = 256
	opts := Options{Labels: save(t, encode(">i2", y, rows)), Threads: 3}
	got := load(t, save(t, encode(">i4 F", x, rows, 2)), opts)
	if !slices.Equal(got.sizes, []int{1, 8}) {
		t.Errorf("the blocks have elements of %v bytes", got.sizes)
	}
	for i := range rows {
		if got.x[2*i] != float64(x[i]) || got.x[2*i+1] != float64(x[rows+i]) || got.labels[i] != fmt.Sprint(y[i]) {
			t.Fatalf("row %d is %v with label %s", i, got.x[2*i:][:2], got.labels[i])
		}
	}
}

func TestHeapDoesNotGrowWithRows(t *testing.T) {
	const rows = 1 << 22 // 16 blocks of 1 MiB
	for descr, limit := range map[string]uint64{"<f4": 1 << 16, ">f4": 6 << 20} {
		f := open(t, save(t, encode(descr, make([]byte, 4*rows), rows)), Options{Threads: 1})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for _, err := range f.Blocks(t.Context()) {
			must(t, err)
		}
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > limit {
			t.Errorf("%s: allocated %d bytes", descr, allocated)
		}
	}
}

func TestCancelledAndClosed(t *testing.T) {
	f := open(t, "../../datasets/npy/testdata/points.npy", Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var last error
	for _, err := range f.Blocks(ctx) {
		last = err
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("a cancelled read gave %v", last)
	}
	must(t, f.Close())
	if _, err := readAll(t, f); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a closed file gave %v", err)
	}
}

func TestBadFeatures(t *testing.T) {
	four := []byte{1, 2, 3, 4}
	for _, test := range []struct {
		file []byte
		want string
	}{
		{nil, "not a .npy file"},
		{[]byte("PK\x03\x04"), ".npz archive"},
		{[]byte("\x1f\x8b\x08"), "gzipped"},
		{[]byte(magic + "\x04\x00\x00\x00\x00\x00"), "version 4"},
		{[]byte(magic + "\x02\x00\xff\xff\xff\xff{"), "damaged"},
		{encode("|u1", four, 4)[:40], "damaged"},
		{encode("|u1", four, -2, -2), "damaged"},
		{withHeader("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}"), "structured"},
		{encode("<c8", four, 1), `dtype "<c8"`},
		{encode("|S2", four, 2), "holds text"},
		{encode("<f4", four), "single value"},
		{encode("|u1", four, 0, 3), "empty"},
		{encode("|u1", four, 5), "too short"},
		{encode("|u1", four, 4, math.MaxInt/2+1, 4), "too short"},
		{encode("|u1", four, 3), "beyond the shape"},
		{encode("|u1", make([]byte, 1<<20+1), 1, 1<<20+1), "the limit is"},
		{encode("<i8", []int64{0, 0, 0, -1<<53 - 1}, 2, 2), "row 2 has an integer"},
		{encode("<u8", []uint64{math.MaxUint64}, 1), "row 1 has an integer"},
	} {
		path := save(t, test.file)
		wantRefusal(t, path, Options{}, path, test.want)
	}
	wantRefusal(t, "../../datasets/npy/testdata/objects.npy", Options{}, "objects.npy", "pickled")
}

// FuzzArray reads one array as features, as classes and as targets.
func FuzzArray(f *testing.F) {
	f.Add(encode(">i2 F", []int16{0, 1, 1, 0}, 2, 2))
	f.Add(encode("<f4", []float32{1, 2}, 2, 1, 1))
	f.Add(encode(">U1", []rune("ab"), 2))
	f.Fuzz(func(t *testing.T, file []byte) {
		a, err := parseArray(file)
		if err != nil {
			return
		}
		if a.rows*a.rowSize() != len(a.data) {
			t.Fatalf("%d × %d elements do not fill %d bytes", a.rows, a.cols, len(a.data))
		}
		if !a.isText() {
			_, _ = (&converter{array: a}).view(0, a.rows)
		}
		for _, regress := range []bool{false, true} {
			if checkLabelShape(a, regress) == nil {
				_, _ = (&labeller{converter: converter{array: a}, regress: regress}).tallyAll(3)
			}
		}
	})
}

func BenchmarkBlocks(b *testing.B) {
	const rows, cols = 20000, 784
	for descr, size := range map[string]int{"<i8": 8, ">f4": 4, "<f4 F": 4} {
		b.Run(descr, func(b *testing.B) {
			f := open(b, save(b, encode(descr, make([]byte, rows*cols*size), rows, cols)), Options{})
			b.SetBytes(int64(rows * cols * size))
			for b.Loop() {
				for _, err := range f.Blocks(b.Context()) {
					must(b, err)
				}
			}
		})
	}
}
