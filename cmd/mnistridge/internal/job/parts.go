package job

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// This file has what it takes for several DATA to be one data set.

// An emptyPart is a DATA with no rows, such as Spark writes for an empty partition.
type emptyPart struct {
	labels string // its file of labels, if it has one
	err    error  // from opening it
}

// checkEmpty returns an error unless the part may be left out of data with the given schema.
func (j *Job) checkEmpty(ctx context.Context, part emptyPart, like datasets.Schema) error {
	if empty, ok := errors.AsType[*roles.EmptyError](part.err); ok {
		if err := empty.Match(like.Like()); err != nil {
			return err
		}
	}
	if part.labels == "" {
		return nil
	}
	if _, _, err := j.readLabels(ctx, part.labels, 0, &like); !errors.Is(err, datasets.ErrEmpty) {
		return fmt.Errorf("%w, but its labels in %s are not", part.err, part.labels)
	}
	return nil
}

// noRows returns a source that has the given columns, and no rows.
func noRows(name string, like datasets.Schema) datasets.Source {
	like.Name, like.Layout = name, nil
	return datasets.InMemory(like, datasets.Block{
		X: linalg.NewView[uint8](nil, 0, like.Features), Targets: linalg.NewDense(0, len(like.Targets)),
	})
}

// orderTargets returns the rows with their targets in the order of a schema's, if
// they are the same ones in another order.
func orderTargets(source datasets.Source, like datasets.Schema) datasets.Source {
	order := stream.TargetOrder(like, source.Schema())
	if order == nil {
		return source
	}
	return stream.Derive(source, stream.WithTargetOrder(source.Schema(), order), func() stream.Step {
		return func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
			targets := linalg.NewDense(block.Len(), len(order))
			for i := range targets.Rows {
				for to, from := range order {
					targets.Row(i)[to] = block.Targets.At(i, from)
				}
			}
			block.Targets = targets
			return emit(block)
		}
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

// classesJudged is a source made of parts. Each may have a class for almost every
// row, so it is the whole that must pass [limits.CheckClassCount].
type classesJudged struct{ datasets.Source }

func (c classesJudged) Blocks(ctx context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		rows, classes := 0, map[string]bool{}
		for block, err := range c.Source.Blocks(ctx) {
			rows += block.Len()
			met := make([]bool, len(block.Classes))
			for _, label := range block.Labels {
				if !met[label] && len(classes) <= limits.MaxClasses {
					met[label], classes[block.Classes[label]] = true, true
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

// judgeClasses is [limits.CheckClassCount] for sums that are about to be solved.
// It passes labels that were meant as classes: an array of whole numbers or text.
func judgeClasses(s *sums.Sums) error {
	isFraction := func(class string) bool { return strings.Contains(class, ".") && classname.IsNumber(class) }
	fromColumn := s.Schema.Label != "" || len(s.Schema.Like().LabelAt) > 0
	if !fromColumn && !slices.ContainsFunc(s.Classes, isFraction) {
		return nil
	}
	if err := limits.CheckClassCount(len(s.Classes), s.Schema.Rows); err != nil {
		return fmt.Errorf("the rows in %s must be summed again: %w", s.Schema.Name, err)
	}
	return nil
}
