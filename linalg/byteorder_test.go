package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/kernels"
)

// patchyBytes gives each class its own scattered columns, and leaves the others zero but for a few.
func patchyBytes(rows, cols, classes int) (x View, labels []int32) {
	random, data := rand.New(rand.NewPCG(1, 2)), make([]uint8, rows*(cols+3))
	owners := random.Perm(cols)
	for i := range rows {
		label := random.IntN(classes)
		labels = append(labels, int32(label))
		for j, owner := range owners {
			if owner%(2*classes) == label || random.IntN(2000) == 0 {
				data[i*(cols+3)+j] = uint8(random.IntN(256))
			}
		}
	}
	return StridedView(data, rows, cols, cols+3), labels
}

func TestOrderedByteSumsAreExact(t *testing.T) {
	widths := []int{203, 1003} // one block, and several
	if testing.Short() {
		widths = widths[:1]
	}
	for _, cols := range widths {
		x, labels := patchyBytes(minOrderedRows+13, cols, 3)
		// Too few rows at a time keep the stored order.
		want, wantTotals := NewDense(cols, cols), NewDense(3, cols)
		for _, part := range [][2]int{{0, 100}, {100, len(labels)}} {
			for _, half := range []Half{Upper, Lower} {
				rows := x.Slice(part[0], part[1], 0, cols)
				Engine{}.AddByteSums(want, half, wantTotals, rows, labels[part[0]:part[1]])
			}
		}
		kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
			tile := backend.Sizes().ByteTileRows
			if chooseOrder(parallel.Team{}, &byteRows{stored: x.stored}, labels, cols, tile) == nil {
				t.Fatal("the stored order was kept")
			}
			e := Engine{Backend: backend, Threads: 3}
			got, totals, unlabelled := NewDense(cols, cols), NewDense(3, cols), NewDense(cols, cols)
			e.AddByteSums(got, Upper, totals, x, labels)
			e.AddByteSums(got, Lower, totals, x, labels)
			e.Gram(unlabelled, Upper, x)
			if !slices.Equal(got.Data, want.Data) || !slices.Equal(totals.Data, wantTotals.Data) {
				t.Errorf("with %d columns, the sums differ", cols)
			}
			for i := range cols {
				if !slices.Equal(unlabelled.Row(i)[i+1:], want.Row(i)[i+1:]) {
					t.Fatalf("with %d columns and no labels, row %d differs", cols, i)
				}
			}
		})
	}
}

func TestTheOrderSkipsMoreOrIsNotUsed(t *testing.T) {
	const cols, tile = 400, 8
	x, labels := patchyBytes(minOrderedRows, cols, 5)
	var sorter rowSorter
	columns := occupancies(parallel.Team{}, &byteRows{stored: x.stored}, sorter.sort(labels, 0, 4*sampleGroups))
	// Half of the columns are all but empty, and the rest are in use a fifth of the time.
	order := chooseOrder(parallel.Team{}, &byteRows{stored: x.stored}, labels, cols, tile)
	if left := productsPerRow(columns, order, tile); order == nil || left > cols*cols/2/10 {
		t.Errorf("%d products of %d are left", left, cols*cols/2)
	}
	dense := NewView(kerneltest.Fill(rand.New(rand.NewPCG(1, 2)), make([]uint8, len(labels)*cols)), len(labels), cols)
	if chooseOrder(parallel.Team{}, &byteRows{stored: dense.stored}, labels, cols, tile) != nil {
		t.Error("dense bytes were put in order")
	}
}
