package linalg_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/linalg"
)

// The rows are summed in several runs, each of which is added in several stripes.
func TestDeepGramMatrixIsTheSameOnAnyThreads(t *testing.T) {
	const rows, cols = 4200, 150
	x := normal(seeded(1), rows, cols)
	want := product(asGonum(x).T(), asGonum(x))
	for _, half := range halves {
		gram := func(threads int) linalg.Dense {
			c := linalg.NewDense(cols, cols)
			linalg.Engine{Threads: threads}.Gram(c, half, x.View())
			return c
		}
		alone := gram(1)
		for i := range cols {
			row := mat.Row(nil, i, want)
			if half == linalg.Upper {
				clear(row[:i])
			} else {
				clear(row[i+1:])
			}
			if !floats.EqualApprox(alone.Row(i), row, 1e-10) {
				t.Fatalf("row %d is wrong", i)
			}
		}
		for _, threads := range []int{3, 16} {
			if !slices.Equal(gram(threads).Data, alone.Data) {
				t.Errorf("%d threads give other bits than one", threads)
			}
		}
	}
}

func TestOneLongColumnIsSolvedAsItIsAmongOthers(t *testing.T) {
	const n = 531
	random := seeded(1)
	stored, b := normal(random, n, n), normal(random, n, 2)
	for i := range n {
		floats.Scale(1.0/n, stored.Row(i))
		stored.Row(i)[i] = 1 + random.Float64()
	}
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for form := range 8 {
			a := linalg.Triangular{Stored: stored, Half: halves[form%2], Unit: form&2 != 0, Transposed: form&4 != 0}
			both, first := b.View().Clone(), b.Slice(0, n, 0, 1).View()
			column, row := first.Clone(), first.T().Clone()
			e.SolveLeft(a, both)
			e.SolveLeft(a, column)
			e.SolveRight(row, a.T())
			want := mat.Col(nil, 0, asGonum(both))
			if !floats.EqualApprox(column.Data, want, 1e-13) || !floats.EqualApprox(row.Data, want, 1e-13) {
				t.Errorf("form %d has another solution", form)
			}
		}
	})
}
