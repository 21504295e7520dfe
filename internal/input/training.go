package input

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// Training opens some names as one set of training rows, with the test rows that they bring. If they are to join
// rows that were summed, summed is the schema of those. The rows are then nil if there are none.
func (r *Reader) Training(ctx context.Context, names []string, summed *datasets.Schema) (Data, error) {
	if err := r.check(names); err != nil {
		return Data{}, err
	}
	joinsOthers := summed != nil || r.ForSums
	next := request{purpose: Training, like: summed, part: len(names) > 1 || joinsOthers}

	var parts []opened
	var empties []emptyPart
	for i, name := range names {
		next.name = name
		next.labels = r.labelsOf(i)
		o, err := r.open(ctx, next)
		if errors.Is(err, datasets.ErrEmpty) {
			empties = append(empties, emptyPart{next, err})
			continue
		}
		if err != nil {
			return Data{}, err
		}
		if o.Train == nil {
			return Data{}, fmt.Errorf("%s has only a test part, so there is nothing to train on", name)
		}
		if next.like == nil {
			next.like = new(o.Train.Schema())
			next.follows = true
		}
		parts = append(parts, o)
	}
	for _, empty := range empties {
		if next.like == nil {
			return Data{}, empty.err // there are no rows at all
		}
		empty.like = next.like
		if err := r.checkEmpty(ctx, empty); err != nil {
			return Data{}, err
		}
	}

	data, err := join(parts)
	if err != nil {
		return Data{}, err
	}
	// The reader judges a lone file's classes, and those of sums are judged when they are solved.
	fromColumn := slices.ContainsFunc(parts, func(o opened) bool { return o.labels == columnLabels })
	if fromColumn && len(names) > 1 && !joinsOthers {
		data.Train = classesJudged{data.Train}
	}
	return data, nil
}

// join returns the training rows of each part in turn, and likewise the test rows.
func join(parts []opened) (data Data, err error) {
	var trains, tests []datasets.Source
	data.Pixels = true
	for _, part := range parts {
		data.Pixels = data.Pixels && part.Pixels
		trains = append(trains, part.Train)
		if part.Test != nil {
			tests = append(tests, part.Test)
		}
	}
	if trains != nil {
		if data.Train, err = datasets.Concat(trains...); err != nil {
			return data, err
		}
	}
	if tests != nil {
		data.Test, err = datasets.Concat(tests...)
	}
	return data, err
}

// An emptyPart is a file with no rows, such as Spark writes for an empty partition.
type emptyPart struct {
	request
	err error // from opening it
}

// checkEmpty returns an error unless the part may be left out of the data that it should be like.
func (r *Reader) checkEmpty(ctx context.Context, part emptyPart) error {
	if empty, ok := errors.AsType[*roles.EmptyError](part.err); ok {
		if err := empty.Match(part.layout()); err != nil {
			return err
		}
	}
	if part.labels == "" {
		return nil
	}
	if _, err := r.readLabels(ctx, part.request, 0); !errors.Is(err, datasets.ErrEmpty) {
		return fmt.Errorf("%w, but its labels in %s are not", part.err, part.labels)
	}
	return nil
}

// classesJudged is a source made of parts. Each may have a class for almost every
// row, so it is the whole that must pass [limits.CheckClassCount].
type classesJudged struct{ datasets.Source }

func (c classesJudged) Blocks(ctx context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		rows := 0
		classes := map[string]bool{}
		for block, err := range c.Source.Blocks(ctx) {
			rows += block.Len()
			met := make([]bool, len(block.Classes)) // spares the map a visit for each row
			for _, label := range block.Labels {
				if !met[label] && len(classes) <= limits.MaxClasses {
					met[label] = true
					classes[block.Classes[label]] = true
				}
			}
			if !yield(block, err) || err != nil {
				return
			}
		}
		if err := limits.CheckClassCount(len(classes), rows); err != nil {
			yield(datasets.Block{}, fmt.Errorf("%s: %w", c.Schema().Name, err))
		}
	}
}
