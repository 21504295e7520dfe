package linalg_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
)

func wantPanic(t *testing.T, name, want string, misuse func()) {
	t.Helper()
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
			t.Errorf("%s: recovered %q, want %q", name, got, want)
		}
	}()
	misuse()
}

func TestEveryOperationRefusesAFaultyDense(t *testing.T) {
	var e linalg.Engine
	for _, n := range []int{2, 40} {
		good, bytes := linalg.NewDense(n, n), linalg.NewView(make([]uint8, n*n), n, n)
		x, triangle := linalg.NewDense(n, n).View(), linalg.Triangular{Stored: good}
		operations := map[string]func(linalg.Dense){
			"Mul":             func(d linalg.Dense) { e.Mul(d, x, x) },
			"MulAdd by zero":  func(d linalg.Dense) { e.MulAdd(d, 0, x, x, 0) },
			"Gram":            func(d linalg.Dense) { e.Gram(d, linalg.Upper, x) },
			"Gram of bytes":   func(d linalg.Dense) { e.Gram(d, linalg.Upper, bytes) },
			"MulAddMixed":     func(d linalg.Dense) { e.MulAddMixed(d, 1, x, x, 0) },
			"GramAddMixed":    func(d linalg.Dense) { e.GramAddMixed(d, linalg.Upper, 1, x, 0) },
			"MulAdd32":        func(d linalg.Dense) { e.MulAdd32(narrowed(d), 1, x, x, 0) },
			"GramAdd32":       func(d linalg.Dense) { e.GramAdd32(narrowed(d), linalg.Upper, 1, x, 0) },
			"AddRows":         func(d linalg.Dense) { e.AddRows(d, x, nil) },
			"byte sums":       func(d linalg.Dense) { e.AddByteSums(d, linalg.Upper, good, bytes, nil) },
			"byte totals":     func(d linalg.Dense) { e.AddByteSums(good, linalg.Upper, d, bytes, nil) },
			"Cholesky":        func(d linalg.Dense) { _, _ = e.Cholesky(d, linalg.Upper) },
			"SolveLeft":       func(d linalg.Dense) { e.SolveLeft(triangle, d) },
			"SolveRight":      func(d linalg.Dense) { e.SolveRight(d, triangle) },
			"as the triangle": func(d linalg.Dense) { e.SolveCholesky(linalg.Triangular{Stored: d}, good) },
			"Condition":       func(d linalg.Dense) { e.Condition(linalg.Triangular{Stored: d}, 1, nil) },
			"SymmetricNorm":   func(d linalg.Dense) { e.SymmetricNorm(d, linalg.Upper, nil) },
			"CopyFrom":        func(d linalg.Dense) { d.CopyFrom(x) },
			"View":            func(d linalg.Dense) { d.View() },
		}
		data := slices.Repeat([]float64{7}, n*n)
		for _, c := range []struct {
			want   string
			faulty linalg.Dense
		}{
			{"Stride is less", linalg.Dense{Rows: n, Cols: n, Data: data}},
			{"Stride is less", linalg.Dense{Rows: n, Cols: n, Data: data, Stride: n - 1}},
			{"Data is too short", linalg.Dense{Rows: n, Cols: n, Data: data[:n*n-1], Stride: n}},
			{"Data is too short", linalg.Dense{Rows: n, Cols: n, Data: data, Stride: math.MaxInt}},
			{"negative", linalg.Dense{Rows: -n, Cols: n, Data: data, Stride: n}},
		} {
			if err := c.faulty.Check(); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("Check gives %v, want %q", err, c.want)
			}
			for name, operation := range operations {
				wantPanic(t, name, c.want, func() { operation(c.faulty) })
			}
		}
		if slices.Min(data) != 7 || slices.Max(data) != 7 {
			t.Error("an operation wrote before it panicked")
		}
	}
}

func TestEachMisuseHasItsMessage(t *testing.T) {
	var e linalg.Engine
	square, wide := linalg.NewDense(2, 2), linalg.NewDense(2, 3)
	x, two, noStride := square.View(), []float64{1, 1}, linalg.Dense{Rows: 2, Cols: 2, Data: square.Data}
	for i, c := range []struct {
		want   string
		misuse func()
	}{
		{"Stride", func() { noStride.At(1, 0) }},
		{"Stride", func() { noStride.Slice(1, 2, 0, 0) }},
		{"stride is less", func() { linalg.StridedView(two, 1, 2, 1) }},
		{"too short", func() { linalg.NewView(two, 2, 2) }},
		{"negative", func() { linalg.NewDense(-1, -1) }},
		{"slice bounds", func() { square.Slice(0, 3, 0, 2) }},
		{"not square", func() { _, _ = e.Cholesky(wide, linalg.Upper) }},
		{"not square", func() { e.SolveLeft(linalg.Triangular{Stored: wide}, square) }},
		{"B does not fit", func() { e.SolveRight(wide, linalg.Triangular{Stored: square}) }},
		{"each row of B", func() { e.Mul(square, wide.View(), x) }},
		{"product's shape", func() { e.Mul(wide, x, x) }},
		{"product's shape", func() { e.Gram(square, linalg.Upper, wide.View()) }},
		{"totals must", func() { e.AddRows(wide, x, nil) }},
		{"shape of its source", func() { wide.CopyFrom(x) }},
		{"shape of hi", func() { e.AddRowsDD(square, wide, x, []int32{0, 1}) }},
		{"not be shifted", func() { e.AddRowsDD(square, square, x.Shifted(two), []int32{0, 1}) }},
		{"groups must", func() { e.AddRowsDD(square, square, x, nil) }},
		{"transposed", func() { x.T().Shifted(two) }},
		{"transposed", func() { x.T().Scaled(two) }},
		{"transposed", func() { e.AddRows(square, x.T(), nil) }},
		{"before it is scaled", func() { x.Scaled(two).Shifted(two) }},
		{"shift must", func() { x.Shifted(two[:1]) }},
		{"scale has", func() { x.Scaled(two[:1]) }},
		{"scale has", func() { e.SymmetricNorm(square, linalg.Upper, two[:1]) }},
		{"groups must", func() { e.AddRows(square, x, []int32{0}) }},
		{"not a row of totals", func() { e.AddRows(square, x, []int32{0, 2}) }},
		{"not a row of totals", func() { e.AddRows(square, x, []int32{0, -1}) }},
		{"plain bytes", func() { e.AddByteSums(square, linalg.Upper, square, x, nil) }},
	} {
		wantPanic(t, fmt.Sprint("case ", i), c.want, c.misuse)
	}
}

func TestCancelledCholeskyIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e := linalg.Engine{Cancel: ctx.Done()}
	for _, n := range []int{1, 3, 400} {
		for _, diagonal := range []float64{-1, 1} {
			a := ddmat.New(n, n, true)
			for i := range n {
				a.Hi.Row(i)[i] = diagonal
			}
			_, err := e.Cholesky(a.Hi, linalg.Upper)
			for _, err := range []error{err, ddmat.Cholesky(e, a)} {
				if !errors.Is(err, context.Canceled) {
					t.Errorf("order %d with a diagonal of %v: got %v", n, diagonal, err)
				}
			}
		}
	}
}
