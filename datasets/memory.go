package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/linalg"
)

// Memory is a source whose rows are all in memory, or mapped into it.
// If its rows are faulty, reading them gives the error. Reading a nil one gives [ErrNoData].
type Memory struct {
	schema Schema
	rows   Block
	err    error
}

// ErrNoData means that a source is nil.
var ErrNoData = errors.New("there is no data")

// unnamed is how messages refer to rows that have no name.
const unnamed = "the data"

// orMissing returns m, or a faulty source in place of nil, which [Load] returns for too many rows.
func (m *Memory) orMissing() *Memory {
	if m == nil {
		return &Memory{schema: Schema{Name: "the missing data"}, err: ErrNoData}
	}
	return m
}

// InMemory returns a source over rows, without copying them. It fills in the
// schema's Features and Rows, and names any targets that have no names.
func InMemory(schema Schema, rows Block) *Memory {
	schema.Rows, schema.Features = rows.X.Dims()
	if schema.Name == "" {
		schema.Name = unnamed
	}
	if len(schema.Targets) == 0 {
		schema.Targets = TargetNames(rows.Targets.Cols)
	}
	rows.X = rows.X.RowMajor()
	return &Memory{schema: schema, rows: rows, err: rows.check(schema, 0)}
}

// TargetNames returns names for so many targets that have none.
func TargetNames(count int) (names []string) {
	if count == 1 {
		return []string{"target"}
	}
	for j := range count {
		names = append(names, fmt.Sprint("target", j+1))
	}
	return names
}

// Labelled returns a source in which row i of x has the class labels[i].
func Labelled[L ~string | ~int | ~int32 | ~int64 | ~uint8 | ~float64](x linalg.View, labels []L) *Memory {
	var classes classname.Index
	ids := make([]int32, len(labels))
	err := numberLabels(ids, labels, &classes)
	m := InMemory(Schema{}, Block{X: x, Labels: ids, Classes: classes.Names()})
	if err != nil {
		m.err = err
	}
	return m
}

// numberLabels sets ids[i] to the number of the class of labels[i]. It spells each distinct label once.
func numberLabels[L comparable](ids []int32, labels []L, classes *classname.Index) (err error) {
	known := map[L]int32{}
	for i, label := range labels {
		id, ok := known[label]
		if !ok {
			if label != label { //nolint:staticcheck // true of NaN
				return fmt.Errorf("the label of row %d is NaN", i+1)
			}
			if id, err = classes.Add(spell(label)); err != nil {
				return err
			}
			known[label] = id
		}
		ids[i] = id
	}
	return nil
}

// spell returns the name of a label's class. A string is its own name.
func spell(label any) string {
	if reflect.TypeOf(label).Kind() == reflect.String {
		return fmt.Sprint(label)
	}
	return classname.Of(fmt.Sprint(label))
}

// WithTargets returns a source for regression, with a column of y for each target.
func WithTargets(x linalg.View, y linalg.Dense) *Memory {
	return InMemory(Schema{}, Block{X: x, Targets: y})
}

// Weighted returns the same rows with a weight each. Weight 2 counts as two rows.
func (m *Memory) Weighted(weights []float64) *Memory {
	m = m.orMissing()
	if m.err != nil {
		return m
	}
	rows := m.rows
	rows.Weights = weights
	return InMemory(m.schema, rows)
}

// Schema implements [Source].
func (m *Memory) Schema() Schema { return m.orMissing().schema }

// All returns every row.
func (m *Memory) All() Block { return m.orMissing().rows }

// Blocks implements [Source].
func (m *Memory) Blocks(ctx context.Context) iter.Seq2[Block, error] {
	m = m.orMissing()
	// Large enough to hide each block's fixed costs, small enough to show progress.
	const blockCells = 1 << 26
	step := min(max(blockCells/max(m.schema.Features, 1), 1<<16), 1<<18)
	return func(yield func(Block, error) bool) {
		for from := 0; from < m.schema.Rows || m.err != nil; from += step {
			if err := cmp.Or(m.err, ctx.Err()); err != nil {
				yield(Block{}, err)
				return
			}
			if !yield(m.rows.Slice(from, min(from+step, m.schema.Rows)), nil) {
				return
			}
		}
	}
}
