package input

import (
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// Training opens some names as one set of training rows, with the test rows that they bring. If they are to join
// rows that were summed, summed is the schema of those. The rows are then nil if there are none.
func (r *Reader) Training(ctx context.Context, names []string, summed *datasets.Schema) (Data, error) {
	if err := r.check(names); err != nil {
		return Data{}, err
	}
	r.tables.Unfinished = summed != nil || r.ForSums
	defer func() { r.tables.Unfinished = false }()
	parts, empties, err := r.openParts(ctx, names, summed)
	if err != nil {
		return Data{}, err
	}
	like := summed
	if like == nil && parts != nil {
		like = new(parts[0].Train.Schema())
	}
	for _, empty := range empties {
		if like == nil {
			return Data{}, empty.err // there are no rows at all
		}
		empty.like = like
		if err := r.checkEmpty(ctx, empty); err != nil {
			return Data{}, err
		}
	}
	data, err := join(parts)
	if err == nil && parts != nil {
		data.Train, err = r.settleClasses(data.Train, parts)
	}
	return data, err
}

// openParts opens each name with the columns of the first, or of the sums. Tables are finished last,
// since what their columns hold depends on them all.
func (r *Reader) openParts(
	ctx context.Context, names []string, summed *datasets.Schema,
) (parts []opened, empties []emptyPart, err error) {
	next := request{purpose: Training, like: summed, part: len(names) > 1 || r.tables.Unfinished}
	var waiting []request // for the last so many parts
	for i, name := range names {
		next.name = name
		next.labels = r.labelsOf(i)
		o, err := r.begin(ctx, next)
		if errors.Is(err, datasets.ErrEmpty) {
			empties = append(empties, emptyPart{next, err})
			continue
		}
		if err == nil && o.Train == nil {
			err = fmt.Errorf("%s has only a test part, so there is nothing to train on", name)
		}
		if err != nil {
			return nil, nil, err
		}
		o.joinsSums = summed != nil
		if o.settled != nil || waiting != nil {
			waiting = append(waiting, next)
		} else if o, err = r.finish(ctx, o, next); err != nil {
			return nil, nil, err
		}
		if next.like == nil {
			next.like = new(o.Train.Schema())
			next.follows = true
		}
		parts = append(parts, o)
	}

	if err := r.tables.Settle(ctx); err != nil {
		return nil, nil, err
	}
	for n, req := range waiting {
		part := &parts[len(parts)-len(waiting)+n]
		if req.follows {
			req.like = new(parts[0].Train.Schema())
		}
		if *part, err = r.finish(ctx, *part, req); err != nil {
			return nil, nil, err
		}
	}
	return parts, empties, nil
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
