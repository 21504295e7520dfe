package sums

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/linalg"
)

// maxMagnitude is the largest feature or target that an accumulator takes. The squares of the
// differences of 2⁶³ such numbers add up to less than maxSum, so no sum can overflow.
const maxMagnitude = 1e140

// An Accumulator sums rows one at a time, as they reach a service. It comes from [NewAccumulator],
// and is safe for concurrent use.
//
// Adding a row only checks and copies it, with no allocation. Once in up to 1,024 rows, the call also
// sums those that are waiting, with the kernels and the accuracy of [Of]. Unless the options ask for
// [Float64], rows of whole numbers from 0 to 255 are summed exactly, which is much the quickest.
type Accumulator struct {
	mutex   sync.Mutex
	builder *builder
	classes classname.Index

	// The rows that are waiting: those that are all bytes, and the rest.
	bytes  waiting[uint8]
	floats waiting[float64]

	inputs linalg.Dense // a copy of the row that is being checked
	radius [1]float64
}

// NewAccumulator returns an accumulator with no rows. The schema needs only Features, and for regression
// the names of the Targets. The options' Memory and the engine's Cancel are not used.
func NewAccumulator(schema datasets.Schema, options Options) (*Accumulator, error) {
	schema = schema.Clone()
	schema.Name = cmp.Or(schema.Name, "the data")
	if len(schema.Targets) == 0 {
		schema.Targets = nil
	}
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	if err := options.check(schema); err != nil {
		return nil, err
	}
	m := options.featureMap(schema).Clone()
	if err := m.Check(); err != nil {
		return nil, err
	}
	if !m.Encoding.IsPlain() {
		return nil, errors.New("an accumulator takes only numbers, so its feature map can have no encoding")
	}
	if err := m.Stages().CheckLearned(); err != nil {
		return nil, err
	}
	if !options.NoGram {
		if err := budget.Limit(0).Check(budget.Accumulator(m.Size()), "accumulating sums"); err != nil {
			return nil, err
		}
	}

	options.Features = &m
	options.Memory = nil
	options.Engine.Cancel = nil // a cancelled block would be half summed
	return &Accumulator{
		builder: newBuilder(schema, options),
		bytes:   newWaiting[uint8](schema),
		floats:  newWaiting[float64](schema),
		inputs:  linalg.NewDense(1, schema.Features),
	}, nil
}

func checkSchema(schema datasets.Schema) error {
	switch {
	case schema.Features < 1 || schema.Features > limits.MaxColumns:
		return fmt.Errorf("the schema has %d features, and the limit is from 1 to %d",
			schema.Features, limits.MaxColumns)
	case schema.HasCategories() || schema.HasGaps():
		return errors.New("an accumulator takes only numbers; sum a table with sums.Of, and merge the results")
	case len(schema.Targets) > limits.MaxColumns:
		return fmt.Errorf("the schema has %d targets, and the limit is %d", len(schema.Targets), limits.MaxColumns)
	case schema.Columns != nil && len(schema.Columns) != schema.Features:
		return fmt.Errorf("the schema names %d columns, but has %d features", len(schema.Columns), schema.Features)
	}
	return cmp.Or(limits.CheckNames(schema.Columns...), limits.CheckNames(schema.Targets...))
}

// Add adds a row with its class, which may be new. If it returns an error, nothing has changed.
// It refuses a row of the wrong length, or with a number that is not finite or is beyond ±1e140.
func (a *Accumulator) Add(row []float64, label string) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.builder.schema.Targets != nil {
		return errors.New("the schema has targets, so a row takes no label")
	}
	if label == "" {
		return errors.New("the row's label is empty")
	}
	if err := a.checkRow(row); err != nil {
		return err
	}
	class, err := a.classes.Add(label)
	if err != nil {
		return err
	}
	return a.keep(row, class, nil)
}

// AddTargets is [Accumulator.Add] for regression. It takes a number for each of the schema's targets.
func (a *Accumulator) AddTargets(row []float64, targets ...float64) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	names := a.builder.schema.Targets
	if names == nil {
		return errors.New("the schema has no targets, so a row takes a label")
	}
	if len(targets) != len(names) {
		return fmt.Errorf("the row has %d targets, and the schema has %d", len(targets), len(names))
	}
	if k := firstOutOfRange(targets); k >= 0 {
		return outOfRange(fmt.Sprintf("target %q", names[k]), targets[k])
	}
	if err := a.checkRow(row); err != nil {
		return err
	}
	return a.keep(row, 0, targets)
}

// checkRow refuses whatever could make the builder fail, since that would lose the earlier rows.
func (a *Accumulator) checkRow(row []float64) error {
	schema, stages := &a.builder.schema, &a.builder.stages
	if len(row) != schema.Features {
		return fmt.Errorf("the row has %d features, and the schema has %d", len(row), schema.Features)
	}
	if j := firstOutOfRange(row); j >= 0 {
		return outOfRange(schema.ColumnName(j), row[j])
	}
	if stages.Rounds() {
		copy(a.inputs.Data, row)
		radius := stages.Radii(a.radius[:], a.inputs.View())
		if power := math.Pow(radius, float64(stages.Degree())); !(power <= maxMagnitude) {
			return outOfRange("the highest power of a scaled input", power)
		}
	}
	return nil
}

// firstOutOfRange returns the place of the first number that is NaN or beyond ±maxMagnitude, or −1.
func firstOutOfRange(numbers []float64) int {
	return slices.IndexFunc(numbers, func(x float64) bool { return !(math.Abs(x) <= maxMagnitude) })
}

func outOfRange(name string, value float64) error {
	return fmt.Errorf("%s is %g, and must be a number within ±%g", name, value, maxMagnitude)
}

// keep copies a sound row, and sums the rows that it joins if they now make a block.
func (a *Accumulator) keep(row []float64, class int32, targets []float64) error {
	// Float64 sums need a shift near the mean of all the rows, so those are not split in two.
	if a.builder.options.Precision > Float64 && allBytes(row) {
		a.bytes.append(row, class, targets)
		return a.bytes.flushIfFull(a.builder, a.classes.Names())
	}
	a.floats.append(row, class, targets)
	return a.floats.flushIfFull(a.builder, a.classes.Names())
}

func allBytes(row []float64) bool {
	return !slices.ContainsFunc(row, func(x float64) bool { return x != float64(uint8(int64(x))) })
}

// Sums returns the sums of all the rows so far, or [ErrNoRows]. They share no memory with the
// accumulator, which goes on. Taking them changes no later result.
func (a *Accumulator) Sums() (*Sums, error) {
	a.mutex.Lock()
	b := a.builder.clone()
	bytes, floats := a.bytes.clone(), a.floats.clone()
	classes := a.classes.Names()
	a.mutex.Unlock()

	if err := bytes.flush(b, classes); err != nil {
		return nil, err
	}
	if err := floats.flush(b, classes); err != nil {
		return nil, err
	}
	return b.finish()
}
