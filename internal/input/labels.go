package input

import (
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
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
	return nil
}

// readLabels reads the request's file of labels, for so many rows.
func (r *Reader) readLabels(ctx context.Context, req request, rows int) (labelFile, error) {
	return labelFormatOf(req.labels).readLabels(ctx, r, req, rows)
}
