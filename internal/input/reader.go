// Package input opens data by name, in any format, for the root package and for the command line. It joins several
// files into one data set, gives rows their labels from other files, and finds or splits off the test rows.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// Options say how to read data. The root package's Options describe them.
type Options struct {
	Labels []string

	Label, Columns    []string
	Drop, Categorical []string
	Weight, ID        string
	Group             string
	Regress, Classify bool
	Missing           []string
	ExactText         bool
	Header            table.Header
	Decimal           byte

	Test, TestLabels string
	TestSize         float64
	Seed             uint32
}

// Files returns the names of all that is read, given those of the rows. Some may be empty.
func (o Options) Files(names []string) []string {
	return append(slices.Concat(names, o.Labels), o.Test, o.TestLabels)
}

// check returns an error unless the options suit so many files of rows.
func (o Options) check(names []string) error {
	fromStdin := slices.DeleteFunc(o.Files(names), func(name string) bool { return name != standardInput })
	switch {
	case len(fromStdin) > 1:
		return errors.New("standard input can be read only once; save it to a file")
	case o.TestLabels == standardInput || slices.Contains(o.Labels, standardInput):
		return errors.New("labels cannot come from standard input; save them to a file")
	case o.Group != "" && o.TestSize != 0:
		err := errors.New("a random share of test rows would have the same groups as the training rows")
		return option.Mends(err, option.Test)
	case o.Regress && o.Classify:
		return errors.New("labels are classes or real-valued targets, and cannot be both")
	case len(o.Labels) > 0 && len(o.Labels) != len(names):
		err := fmt.Errorf("%s of labels cannot serve %s of rows",
			phrase.Plural(len(o.Labels), "file"), phrase.Plural(len(names), "file"))
		return option.Mends(err, option.Labels)
	}
	return nil
}

// labelsOf returns the file of labels for the ith file of rows, or nothing.
func (o Options) labelsOf(i int) string {
	if i < len(o.Labels) {
		return o.Labels[i]
	}
	return ""
}

// A Reader opens data, and keeps account of what that took.
type Reader struct {
	Options
	Threads   int
	MaxMemory budget.Limit
	Stdin     io.Reader
	// ForSums says that the rows are summed, and that more may join them later.
	ForSums bool

	// Note is told what was left out or assumed.
	Note func(message string)
	// Progress, if set, is told how far a pass over the rows has come, and Fetching how far a download has.
	Progress func(done, total int64)
	Fetching func(file string, done, total int64)

	Opened []io.Closer   // for the caller to close, even after an error
	Held   int64         // the bytes of MaxMemory that the data takes
	Used   []option.Name // the options that the data had a use for

	tables table.Group
}

func (r *Reader) uses(options ...option.Name) { r.Used = append(r.Used, options...) }

func (r *Reader) notef(format string, args ...any) { r.Note(fmt.Sprintf(format, args...)) }

// regress reports whether the labels are real-valued targets.
func (r *Reader) regress(req request) bool {
	r.uses(option.Regress)
	return r.Regress || req.like != nil && req.like.Targets != nil
}

// A Purpose is what rows are opened for.
type Purpose int

// The purposes.
const (
	Training Purpose = iota
	Testing
	Predicting // which needs no labels
)

// A request is for the data behind one name.
type request struct {
	name    string
	labels  string // its file of labels, if it has one
	purpose Purpose
	// like, if set, is the training rows, whose columns these must match.
	like *datasets.Schema
	// follows is set if those rows were read with the same options. Their layout then stands for Label and Columns.
	follows bool
	// part is set if other rows join these.
	part bool
}

// layout returns the training rows' layout, or nil if these are the first.
func (req request) layout() *datasets.Layout {
	if req.like == nil {
		return nil
	}
	return req.like.Like()
}

// Data is training rows and test rows. Either may be nil.
type Data struct {
	Train, Test datasets.Source
	Pixels      bool // the rows are bytes from IDX files
}

// opened is the data behind one name. Rows that do not come in two parts are in Train.
type opened struct {
	Data
	// hasRoles is set by a format that has applied Label and Columns, and that reports its own progress.
	// In any other, every column is a feature.
	hasRoles bool
	labels   labelOrigin
	// classes counts the rows in each, if they are from a file of labels.
	classes   classname.Tally
	joinsSums bool
	// settled is set by a format whose rows cannot be read until the reader's tables are settled.
	// It is called once they are.
	settled func()
}

// A labelOrigin says where rows have their labels from.
type labelOrigin int

const (
	noLabels     labelOrigin = iota // nowhere, yet
	ownLabels                       // the format, which admits no others
	arrayLabels                     // a file that holds only labels
	columnLabels                    // a column, which may be the wrong one
)

// open opens the data behind one name, with the columns and labels that were asked for.
func (r *Reader) open(ctx context.Context, req request) (opened, error) {
	o, err := r.begin(ctx, req)
	if err == nil {
		err = r.tables.Settle(ctx)
	}
	if err != nil {
		return o, err
	}
	return r.finish(ctx, o, req)
}

// begin opens a name in its format.
func (r *Reader) begin(ctx context.Context, req request) (opened, error) {
	f, err := formatOf(req.name)
	if err != nil {
		return opened{}, err
	}
	return f.open(ctx, r, req)
}

// finish gives the rows that have been begun their labels and columns.
func (r *Reader) finish(ctx context.Context, o opened, req request) (_ opened, err error) {
	if o.settled != nil {
		o.settled()
	}
	if req.labels != "" {
		if err := r.attachLabels(ctx, &o, req); err != nil {
			return o, err
		}
	}
	for _, rows := range []*datasets.Source{&o.Train, &o.Test} {
		if *rows == nil {
			continue
		}
		if !o.hasRoles {
			if *rows, err = r.chooseColumns(r.watched(*rows), req); err != nil {
				return o, err
			}
		}
		if req.like != nil {
			*rows = stream.OrderTargets(*rows, *req.like)
		}
	}
	return o, nil
}

// chooseColumns applies Columns to rows whose columns are all features, or else finds those of the training rows.
func (r *Reader) chooseColumns(rows datasets.Source, req request) (datasets.Source, error) {
	var list, dropped []string
	if !req.follows {
		list, dropped = r.Columns, r.Drop
		r.uses(option.Columns, option.Drop)
	}
	columns, err := roles.ChooseFeatures(rows.Schema(), list, dropped, req.like)
	if err != nil || columns == nil {
		return rows, err
	}
	return stream.SelectColumns(rows, columns), nil
}

// watched reports the progress through rows that are many enough to need it.
func (r *Reader) watched(rows datasets.Source) datasets.Source {
	const manyCells = 1 << 27
	schema := rows.Schema()
	if r.Progress == nil || float64(schema.Rows)*float64(schema.Features) < manyCells {
		return rows
	}
	return stream.Derive(rows, schema, func() stream.Step {
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
			r.Progress(int64(firstRow), int64(schema.Rows))
			return emit(block)
		}
	})
}

// rolesFor returns what the options say about the columns of a format that gives them roles.
func (r *Reader) rolesFor(req request) roles.Request {
	columns := roles.Request{
		ID:            r.ID,
		Regress:       r.regress(req),
		Unlabelled:    req.labels != "",
		Like:          req.layout(),
		LabelOptional: req.purpose == Predicting,
		Missing:       r.Missing, Classify: r.Classify, ExactText: r.ExactText,
	}
	r.uses(option.ID, option.Missing, option.Classify, option.ExactText)
	if !req.follows {
		columns.Columns, columns.Drop, columns.Categorical = r.Columns, r.Drop, r.Categorical
		r.uses(option.Columns, option.Drop, option.Categorical)
	}
	layoutHasLabel := req.follows && columns.Like.LabelAt != nil
	if !columns.Unlabelled && !layoutHasLabel {
		columns.Label = r.Label
		r.uses(option.Label)
	}
	if req.purpose == Training {
		columns.Weight, columns.Group = r.Weight, r.Group
		r.uses(option.Group)
		r.uses(option.Weight)
		if columns.Weight == "" && columns.Like != nil {
			columns.Weight = columns.Like.Weight // rows that join weighted sums
		}
	}
	return columns
}
