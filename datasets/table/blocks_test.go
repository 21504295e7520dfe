package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/micro"
)

// generate returns a table whose last column has ten classes.
func generate(rows, features int, cell func(*rand.Rand) string) string {
	random := rand.New(rand.NewPCG(3, 4))
	var text strings.Builder
	for range rows {
		for range features {
			text.WriteString(cell(random) + ",")
		}
		text.WriteString(strconv.Itoa(random.IntN(10)) + "\n")
	}
	return text.String()
}

func pixel(random *rand.Rand) string { return strconv.Itoa(random.IntN(256) >> random.IntN(16)) }

func normal(random *rand.Rand) string { return fmt.Sprint(random.NormFloat64()) }

func TestBytes(t *testing.T) {
	pixels := generate(3000, 50, pixel)
	for cell, kind := range map[string]micro.Kind{
		"255": micro.Uint8, "12.0": micro.Uint8, "256": micro.Float64, "-1": micro.Float64, "0.5": micro.Float64,
	} {
		text := pixels + strings.Repeat(cell+",", 50) + "1\n"
		blocks := 0
		for block, err := range open(t, text, Options{}).Blocks(t.Context()) {
			if blocks++; err != nil || block.X.ElementSize() != kind.Size() || block.Len() != 3001 {
				t.Fatalf("%s: got %d rows of %d-byte cells, %v", cell, block.Len(), block.X.ElementSize(), err)
			}
			for i, line := range strings.Fields(text) {
				for j, want := range strings.Split(line, ",")[:50] {
					if got := block.X.At(i, j); got != must(strconv.ParseFloat(want, 64)) {
						t.Fatalf("%s: cell (%d, %d) is %v; want %s", cell, i, j, got, want)
					}
				}
			}
		}
		if blocks != 1 {
			t.Errorf("%s: got %d blocks", cell, blocks)
		}
	}
}

// Rows of many lengths put quoted newlines and blank lines on the cuts.
func TestManyBlocks(t *testing.T) {
	const rows = 40_000
	var text strings.Builder
	text.WriteString("a,note,id,y\r")
	for i := range rows {
		quotedRows := strings.Repeat("1,\"\"x\"\",2,c0\n", i%40)
		fmt.Fprintf(&text, "%d,\"%s\",%d\",c%d\r\n%s", i, quotedRows, i, i%7, "\r"[:i%2])
	}
	var sizes [2][]int
	for k, threads := range []int{1, 3} {
		var done, total int64
		opts := Options{Columns: []string{"a"}, ID: "id", Threads: threads}
		opts.Progress = func(d, t int64) { done, total = d, t }
		f := must(Read(t.Context(), "t.csv", strings.NewReader(text.String()), opts))
		var got []string
		for block, err := range f.Blocks(t.Context()) {
			got = append(got, format(must(block, err))...)
			sizes[k] = append(sizes[k], block.Len())
		}
		if err := f.Close(); err != nil || len(got) != rows || done != total || total != int64(text.Len()) {
			t.Fatalf("read %d rows and %d of %d bytes: %v", len(got), done, total, err)
		}
		for i, row := range got {
			if want := fmt.Sprintf("%d>c%d#%[1]d\"", i, i%7); row != want {
				t.Fatalf("row %d is %q; want %q", i, row, want)
			}
		}
	}
	if len(sizes[0]) < 2 || !slices.Equal(sizes[0], sizes[1]) {
		t.Errorf("block sizes are %v; want several, the same for any threads", sizes)
	}
}

func TestFirstErrorWins(t *testing.T) {
	good := strings.Repeat("1,2,u\n", 50_000)
	for threads := 1; threads <= 4; threads++ {
		got, err := read(good+"1,x,u\n"+strings.Repeat(good+"1,y,u\n", 2), Options{Threads: threads})
		check(t, got, err, "!line 50001, column 2:")
		got, err = read(good+strings.Repeat("1.5,2\n", 50_000), Options{Threads: threads})
		check(t, got, err, "!line 50001, column 3:")
	}
}

func TestLimits(t *testing.T) {
	got, err := read(strings.Repeat("1,", limits.MaxColumns)+"1\n", Options{})
	check(t, got, err, "!the limit is 1048576")
	got, err = read(strings.Repeat("1,u\n", 10)+"1,"+strings.Repeat("u", maxLineBytes), Options{})
	check(t, got, err, "!line 11: the row is longer")
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var last error
	for _, err := range open(t, clean, Options{}).Blocks(ctx) {
		last = err
	}
	silent, w := io.Pipe()
	_, err := Read(ctx, "-", silent, Options{})
	if w.Close() != nil || !errors.Is(last, context.Canceled) || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v from Blocks and %v from Read; want both cancelled", last, err)
	}
}

func drain(t testing.TB, f *File) {
	for _, err := range f.Blocks(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRowsDoNotAllocate(t *testing.T) {
	f := open(t, generate(60_000, 3, normal), Options{Threads: 1, MaxMemory: 1}) // so that none are kept
	if allocs := testing.AllocsPerRun(2, func() { drain(t, f) }); allocs > 500 {
		t.Errorf("a pass over 60,000 rows allocates %v times", allocs)
	}
}

func BenchmarkBlocks(b *testing.B) {
	for name, text := range map[string]string{
		"bytes":  generate(10_000, 784, pixel),
		"floats": generate(5000, 256, normal),
		"narrow": generate(500_000, 2, normal),
	} {
		b.Run(name, func(b *testing.B) {
			f := open(b, text, Options{MaxMemory: 1})
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				drain(b, f)
			}
		})
	}
}

func BenchmarkSmallFile(b *testing.B) {
	path := writeFile(b, generate(150, 4, normal))
	for b.Loop() {
		f := must(Open(b.Context(), path, Options{}))
		drain(b, f)
		must(0, f.Close())
	}
}

func TestBlockBytesLimitsABlock(t *testing.T) {
	const rows, line = 100_000, "1.5,2.5,u\n"
	total := 0
	for block, err := range open(t, strings.Repeat(line, rows), Options{BlockBytes: 200_000}).Blocks(t.Context()) {
		if err != nil || block.Len()*len(line) > 200_000 {
			t.Fatalf("a block has %d rows (%v)", block.Len(), err)
		}
		total += block.Len()
	}
	if total != rows {
		t.Errorf("got %d rows, want %d", total, rows)
	}
}
