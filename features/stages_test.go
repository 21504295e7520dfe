package features

import (
	"fmt"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/linalg"
)

// withTotal is a stage that appends the total of its inputs.
type withTotal struct{}

func (withTotal) Size(inputs int) int { return inputs + 1 }

func (withTotal) Names(inputs []string) []string { return append(inputs, "total") }

func (withTotal) Traits() stage.Traits { return stage.Traits{KeepsInputs: true} }

func (withTotal) Expand(_ linalg.Engine, in stage.Rows, buffer *stage.Buffer) stage.Rows {
	rows, inputs := in.X.Dims()
	out := linalg.Dense{Rows: rows, Cols: inputs + 1, Stride: inputs + 1, Data: buffer.Floats(rows * (inputs + 1))}
	out.Slice(0, rows, 0, inputs).CopyFrom(in.X)
	for i := range rows {
		row := out.Row(i)
		row[inputs] = 0
		for _, input := range row[:inputs] {
			row[inputs] += input
		}
	}
	return stage.Rows{X: out.View()}
}

func TestANewStageComposesWithTheOthers(t *testing.T) {
	registered := kinds
	t.Cleanup(func() { kinds = registered })
	kinds = []*kind{
		{
			of:    func(Map) stage.Stage { return withTotal{} },
			ask:   func(*Map, Spec, datasets.Schema) error { return nil },
			check: func(Map, int) error { return nil },
		},
		&scaleKind,
		&polynomialKind,
	}

	// The totals are 2 and 8, so every column standardizes to ±1.
	e, x := linalg.Engine{}, linalg.NewView([]float64{-1, 3, 7, 1}, 2, 2)
	m, err := Spec{Standardize: true, Order: 2}.Learn(t.Context(), e, datasets.Labelled(x, []int{0, 1}))
	if err != nil {
		t.Fatal(err)
	}
	precise, radii := ddmat.New(2, m.Size(), true), make([]float64, 2)
	m.Stages().ExpandDD(e, precise, x)
	m.Stages().Radii(radii, x)
	for _, c := range []struct {
		got  any
		want string
	}{
		{m.Scaling.Mean, "[3 2 5]"},
		{m.Names([]string{"a", "b"}), "[a b total a·a a·b a·total b·b b·total total·total]"},
		{m.Expand(e, x, nil).Clone().Row(0), "[-1 1 -1 1 -1 1 1 -1 1]"},
		{precise.Hi.Row(0), "[-1 1 -1 1 -1 1 1 -1 1]"},
		{radii, "[1 1]"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}

	m.Order = 0
	if !m.Expands() || m.Size() != 3 || len(m.Pending().Mean) != 3 {
		t.Errorf("with no polynomial there are %d features, and %v is pending", m.Size(), m.Pending())
	}
}

func TestSizeAndPendingDoNotAllocate(t *testing.T) {
	m := Map{Inputs: 2, Order: 3, Scaling: Scaling{Divisor: []float64{2, 2}}}
	if count := testing.AllocsPerRun(10, func() { _, _, _ = m.Size(), m.Expands(), m.Pending() }); count != 0 {
		t.Errorf("they made %v allocations", count)
	}
}
