package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
)

// The shapes have a partial group of rows, several blocks of columns, and enough rows to be put in order.
func TestListedRowsSumAsTheirCopyDoes(t *testing.T) {
	const stored, classes = 500, 3
	random := rand.New(rand.NewPCG(3, 4))
	for _, shape := range [][2]int{{0, 20}, {1, 1}, {203, 37}, {90, maxByteBlock + 5}, {minOrderedRows + 3, 210}} {
		rows, cols := make([]int, shape[0]), shape[1]
		for n := range rows {
			rows[n] = random.IntN(stored)
		}
		patchy, labels := patchyBytes(stored, cols, classes)
		labels = indices.Pick(labels, rows)
		signed := NewView(kerneltest.Fill(random, make([]int8, stored*cols)), stored, cols)
		for _, x := range []View{patchy, signed} {
			var picked RowBuffer
			picked.Append(x, rows)
			want, wantTotals := NewDense(cols, cols), NewDense(classes, cols)
			Engine{}.AddByteSums(want, Upper, wantTotals, picked.View(), labels)
			kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
				got, totals := NewDense(cols, cols), NewDense(classes, cols)
				Engine{Backend: backend, Threads: 3}.AddListedByteSums(got, Upper, totals, x, rows, labels)
				if !slices.Equal(got.Data, want.Data) || !slices.Equal(totals.Data, wantTotals.Data) {
					t.Errorf("the sums of %d rows of %d columns differ", len(rows), cols)
				}
			})
		}
	}
}

func TestAListedRowMustExist(t *testing.T) {
	defer func() {
		if got := recover(); got != errRow {
			t.Errorf("it panicked with %v", got)
		}
	}()
	Engine{}.AddListedByteSums(NewDense(2, 2), Upper, NewDense(1, 2), NewView(make([]uint8, 6), 3, 2), []int{3}, nil)
}
