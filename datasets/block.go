package datasets

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"unicode/utf8"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Block is a run of consecutive rows. It has Labels or Targets, or neither
// if the rows are unlabelled.
type Block struct {
	// X is row-major and not transposed. Its kind may differ between blocks.
	X linalg.View
	// Row i is in class Classes[Labels[i]]. Classes holds distinct names from
	// [ClassName], in any order; it may differ between blocks, and may name
	// classes that have no row in this one.
	Labels  []int32
	Classes []string

	Targets linalg.Dense
	Weights []float64 // nil if every row has weight 1
	IDs     []string  // nil unless the reader was asked for them
}

// ClassName returns the name of a label's class. Numbers get one spelling, so
// that "1", "1.0" and "1e0" are one class. Other text is its own name.
func ClassName(label string) string { return classname.Of(label) }

// Len returns the number of rows.
func (b Block) Len() int {
	rows, _ := b.X.Dims()
	return rows
}

// Slice returns rows [from, to).
func (b Block) Slice(from, to int) Block {
	_, cols := b.X.Dims()
	b.X = b.X.Slice(from, to, 0, cols)
	if b.Targets.Cols > 0 {
		b.Targets = b.Targets.Slice(from, to, 0, b.Targets.Cols)
	}
	b.Labels = sliceOrNil(b.Labels, from, to)
	b.Weights = sliceOrNil(b.Weights, from, to)
	b.IDs = sliceOrNil(b.IDs, from, to)
	return b
}

func sliceOrNil[T any](s []T, from, to int) []T {
	if s == nil {
		return nil
	}
	return s[from:to]
}

// Weight returns the weight of row i.
func (b Block) Weight(i int) float64 {
	if b.Weights == nil {
		return 1
	}
	return b.Weights[i]
}

// checkLengths returns an error unless each part of the block has one element for each row.
func (b Block) checkLengths(name string) error {
	if err := b.Targets.Check(); err != nil {
		return fmt.Errorf("the targets of %s are not a matrix: %w", name, err)
	}
	rows := b.Len()
	for _, part := range []struct {
		name    string
		present bool
		rows    int
	}{
		{"labels", b.Labels != nil, len(b.Labels)},
		{"rows of targets", b.Targets.Cols > 0, b.Targets.Rows},
		{"weights", b.Weights != nil, len(b.Weights)},
		{"IDs", b.IDs != nil, len(b.IDs)},
	} {
		if part.present && part.rows != rows {
			return fmt.Errorf("%s has %d rows but %d %s", name, rows, part.rows, part.name)
		}
	}
	return nil
}

// checkNames holds labelled rows to the limits on names. Rows to predict are
// spared, since a saved model may have longer names.
func (b Block) checkNames(schema Schema) error {
	if b.Labels == nil && schema.Targets == nil {
		return nil
	}
	return cmp.Or(
		limits.CheckNames(schema.Columns...), limits.CheckNames(schema.Targets...), limits.CheckNames(schema.Label), limits.CheckNames(b.Classes...))
}

// check finds what a reader of files would have refused. X is not searched for
// NaN, since any sum over it shows one for free.
func (b Block) check(schema Schema, firstRow int) error {
	if err := b.checkLengths(schema.Name); err != nil {
		return err
	}
	if b.Labels != nil && schema.Targets != nil {
		return fmt.Errorf("%s has both class labels and real-valued targets; give one or the other", schema.Name)
	}
	_, cols := b.X.Dims()
	if cols != schema.Features || len(schema.Targets) != b.Targets.Cols || schema.Columns != nil && len(schema.Columns) != schema.Features {
		return fmt.Errorf("the columns of %s do not fit its schema", schema.Name)
	}
	if err := b.checkNames(schema); err != nil {
		return fmt.Errorf("%s: %w", schema.Name, err)
	}
	seen := make(map[string]bool, len(b.Classes))
	for _, name := range b.Classes {
		if seen[name] || !utf8.ValidString(name) || ClassName(name) != name {
			return fmt.Errorf("%s: the class %q is repeated, is not UTF-8, or is not spelled as ClassName spells it", schema.Name, name)
		}
		seen[name] = true
	}
	for i, label := range b.Labels {
		if label < 0 || int(label) >= len(b.Classes) {
			return fmt.Errorf("%s, row %d: there is no class number %d", schema.Name, firstRow+i+1, label)
		}
	}
	for i, weight := range b.Weights {
		if !(weight >= 0 && weight <= math.MaxFloat64) {
			return fmt.Errorf("%s, row %d: the weight %v is not a finite number, zero or more", schema.Name, firstRow+i+1, weight)
		}
	}
	if i, j, found := b.Targets.View().FindNonFinite(); found {
		return fmt.Errorf("%s, row %d: the target %v is not a finite number", schema.Name, firstRow+i+1, b.Targets.At(i, j))
	}
	return nil
}

// Parts returns the block in runs of at most so many rows, and at least one.
func (b Block) Parts(rows int) iter.Seq[Block] {
	rows = min(max(rows, 1), b.Len())
	return func(yield func(Block) bool) {
		for from := 0; from < b.Len(); from += rows {
			if !yield(b.Slice(from, min(from+rows, b.Len()))) {
				return
			}
		}
	}
}
