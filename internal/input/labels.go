package input

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// A labelFile is the contents of a file of labels.
type labelFile struct {
	names  datasets.Schema
	labels datasets.Block
	origin labelOrigin
}

// attachLabels gives rows their labels from the request's file, unless their format has done so.
func (r *Reader) attachLabels(ctx context.Context, o *opened, req request) error {
	if o.labels == ownLabels {
		return fmt.Errorf("%s has labels of its own, so a file of labels does not apply", req.name)
	}
	if o.labels != noLabels {
		return nil
	}
	count, err := datasets.Count(ctx, o.Train)
	if err != nil {
		return err
	}
	file, err := r.readLabels(ctx, req, count)
	if errors.Is(err, datasets.ErrEmpty) { // which would be taken to mean that the rows are
		return fmt.Errorf("%s has no labels for the %d rows of %s", req.labels, count, o.Train.Schema().Name)
	}
	if err != nil {
		return err
	}
	o.Train = stream.WithLabels(o.Train, file.names, file.labels)
	o.labels = file.origin
	o.classes = classname.Tally{}
	stream.Tally(o.classes, file.labels)
	if skipped := o.Train.Schema().Skipped; skipped > 0 {
		r.notef("%s: skipping %s with no label", req.labels, phrase.Plural(skipped, "row"))
	}
	return nil
}

// settleClasses joins and judges the classes that training rows have from files of labels, as a table's
// are by its group. It returns the rows under the joined names.
func (r *Reader) settleClasses(rows datasets.Source, parts []opened) (datasets.Source, error) {
	spellings, count := classname.Tally{}, 0.0
	fromColumn := false
	for _, part := range parts {
		for spelling, n := range part.classes {
			spellings[spelling] += n
			count += n
		}
		fromColumn = fromColumn || part.labels == columnLabels
	}
	if len(spellings) == 0 {
		return rows, nil
	}
	r.uses(option.Classify, option.ExactText)
	var joins classname.Joins
	var err error
	if !r.ExactText && !r.tables.Unfinished {
		joins, err = spellings.Join()
	}
	switch {
	case err != nil || r.Classify:
	case !r.tables.Unfinished:
		err = roles.CheckClasses(joins.Names(spellings), int(count), fromColumn)
	case !parts[0].joinsSums:
		err = roles.CheckFractions(joins.Names(spellings))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(r.Labels, ", "), err)
	}
	for _, joined := range joins.Describe("the labels") {
		r.notef("look-alike spellings are joined: %s", joined)
	}
	if len(joins) > 0 {
		rows = stream.JoinClasses(rows, joins)
	}
	return r.withChoices(rows), nil
}

// withChoices returns rows whose layout records how their classes were read, for a model or sums to keep.
func (r *Reader) withChoices(rows datasets.Source) datasets.Source {
	if !r.Classify && !r.ExactText {
		return rows
	}
	schema := rows.Schema()
	schema.Layout = schema.Like()
	schema.Layout.Classify, schema.Layout.ExactText = r.Classify, r.ExactText
	return renamed{rows, schema}
}

// readLabels reads the request's file of labels, for so many rows.
func (r *Reader) readLabels(ctx context.Context, req request, rows int) (labelFile, error) {
	return labelFormatOf(req.labels).readLabels(ctx, r, req, rows)
}
