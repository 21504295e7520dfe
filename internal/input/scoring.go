package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
)

// AddTest replaces the test rows by those that the options name or split off, if they do.
// The schema is that of the training rows.
func (r *Reader) AddTest(ctx context.Context, data *Data, training datasets.Schema) (err error) {
	switch {
	case r.TestLabels != "" && r.Test == "":
		return option.Mends(errors.New("there are test labels, but no test rows"), option.Test)
	case r.Test != "" && r.TestSize != 0:
		return errors.New("test rows can be named or split off, but not both")
	case r.Test != "":
		req := request{name: r.Test, labels: r.TestLabels, purpose: Testing, like: &training, follows: true}
		if data.Test, err = r.openToScore(ctx, req); err != nil {
			return err
		}
		return training.Match(data.Test.Schema())
	case r.TestSize != 0:
		return r.Split(ctx, data, r.TestSize)
	}
	return nil
}

// ForModel opens some names as one set of rows, with the columns of a model's training rows.
func (r *Reader) ForModel(
	ctx context.Context, names []string, training datasets.Schema, purpose Purpose,
) (datasets.Source, error) {
	if err := r.check(names); err != nil {
		return nil, err
	}
	var parts []datasets.Source
	for i, name := range names {
		req := request{name: name, labels: r.labelsOf(i), purpose: purpose, like: &training, part: len(names) > 1}
		rows, err := r.openToScore(ctx, req)
		if err != nil {
			return nil, err
		}
		if err := checkGaps(rows.Schema(), training); err != nil {
			return nil, err
		}
		parts = append(parts, datasets.Conform(rows, training))
	}
	return datasets.Concat(parts...)
}

// checkGaps refuses missing cells if the model has no means to fill them with.
func checkGaps(schema, model datasets.Schema) error {
	if model.Kinds != nil || !schema.HasGaps() {
		return nil
	}
	var columns []string
	for j, kind := range schema.Kinds {
		if kind.Gaps {
			columns = append(columns, schema.FileColumn(j))
		}
	}
	return fmt.Errorf("%s has missing cells in %s, and the model has no means for them, since it is from arrays or "+
		"from format version 1; fill them in, or train again from a table", schema.Name, phrase.List(columns))
}

// openToScore opens rows to score: a set's test part, if it has one.
func (r *Reader) openToScore(ctx context.Context, req request) (datasets.Source, error) {
	o, err := r.open(ctx, req)
	if errors.Is(err, datasets.ErrEmpty) && req.part {
		return noRows(req.name, *req.like), r.checkEmpty(ctx, emptyPart{req, err})
	}
	if err != nil {
		return nil, err
	}
	rows := o.Test
	if rows == nil {
		rows = o.Train
	}
	if req.part {
		rows = withLabelName(rows, *req.like)
	}
	r.noteUnseen(rows.Schema(), *req.like)
	return rows, nil
}

// noteUnseen tells of the levels that the training rows did not have.
func (r *Reader) noteUnseen(schema, training datasets.Schema) {
	for j, kind := range schema.Kinds {
		if training.Kind(j).IsEmpty() {
			continue
		}
		var unseen []string
		for n, place := range classname.Match(kind.Levels, training.Kind(j).Levels, training.ExactText()) {
			if place < 0 {
				unseen = append(unseen, cmp.Or(kind.Levels[n], "(missing)"))
			}
		}
		if unseen != nil {
			r.notef("%s: %s has %s that training did not have (%s); such a cell sets none of the column's features",
				schema.Name, schema.ColumnName(j), phrase.Plural(len(unseen), "level"), phrase.List(unseen))
		}
	}
}

// noRows returns a source that has the given columns, and no rows.
func noRows(name string, like datasets.Schema) datasets.Source {
	like.Name = name
	like.Layout = nil
	like.Skipped = 0
	return datasets.InMemory(like, datasets.Block{
		X: linalg.NewView[uint8](nil, 0, like.Features), Targets: linalg.NewDense(0, len(like.Targets)),
	})
}

// renamed is a source under another schema.
type renamed struct {
	datasets.Source
	schema datasets.Schema
}

func (r renamed) Schema() datasets.Schema { return r.schema }

// withLabelName gives the label of rows to score the name that it had in training.
// A test file may call a lone label something else, so two of them may differ.
func withLabelName(source datasets.Source, like datasets.Schema) datasets.Source {
	schema := source.Schema()
	if len(schema.Targets) > 1 || len(schema.Targets) != len(like.Targets) {
		return source
	}
	if schema.Label == like.Label && slices.Equal(schema.Targets, like.Targets) {
		return source
	}
	schema.Label, schema.Targets = like.Label, like.Targets
	return renamed{source, schema}
}

// Split replaces the test rows with a share of the training rows. Few rows are copied, in scikit-learn's order.
// More are filtered as they are read.
func (r *Reader) Split(ctx context.Context, data *Data, fraction float64) error {
	const fewCells = 1 << 22
	r.uses(option.Seed)
	all := data.Train
	few, err := datasets.Load(ctx, all, fewCells/all.Schema().Features)
	if err != nil {
		return err
	}
	if few != nil {
		all = few
	}
	rows, err := datasets.Count(ctx, all)
	if err != nil {
		return err
	}
	train, test, err := datasets.Split(rows, fraction, r.Seed)
	if err != nil {
		return err
	}
	if few != nil {
		data.Train, data.Test = few.Pick(train), few.Pick(test)
		return nil
	}
	inTest := make([]bool, rows)
	for _, row := range test {
		inTest[row] = true
	}
	data.Train = stream.Filter(all, rows, func(row int) bool { return !inTest[row] })
	data.Test = stream.Filter(all, rows, func(row int) bool { return inTest[row] })
	return nil
}
