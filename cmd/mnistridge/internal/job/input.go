package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/archive"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/sumsfile"
)

// Input says which rows a command works on, and how to read them.
type Input struct {
	Data   []string
	Labels []string // a file for each DATA, or none

	Label, Columns []string
	Weight, ID     string
	Regress        bool
	Header         table.Header
	Decimal        byte

	Test, TestLabels string
	TestSize         float64
	Seed             uint32

	forModel bool // the flags describe rows for a saved model, not its training rows
	forSums  bool // the rows are summed, and more may join them later
}

func (in Input) files() []string {
	return append(slices.Concat(in.Data, in.Labels), in.Test, in.TestLabels)
}

func (in Input) checkStdin() error {
	if stdin := slices.DeleteFunc(in.files(), func(name string) bool { return name != "-" }); len(stdin) > 1 {
		return errors.New("standard input can be read only once; save it to a file")
	}
	if in.TestLabels == "-" || slices.Contains(in.Labels, "-") {
		return errors.New("labels cannot come from standard input; save them to a file")
	}
	return nil
}

// loaded is all of a command's DATA.
type loaded struct {
	opened
	sums []sumsfile.Stored
}

// schema returns the columns of the first DATA.
func (l *loaded) schema() datasets.Schema {
	if l.sums != nil {
		return l.sums[0].Schema
	}
	return l.train.Schema()
}

// load opens the training and test rows. Sums are DATA only if acceptSums is set.
func (j *Job) load(ctx context.Context, acceptSums bool) (l *loaded, err error) {
	err = j.phase(ctx, "load", func(ctx context.Context) (err error) {
		if l, err = j.loadTraining(ctx, acceptSums); err != nil {
			return err
		}
		return j.loadTest(ctx, l)
	})
	return l, err
}

func (j *Job) loadTraining(ctx context.Context, acceptSums bool) (*loaded, error) {
	in, l := j.Input, &loaded{opened: opened{pixels: true}}
	if err := in.checkStdin(); err != nil {
		return nil, err
	}
	var names []string
	for _, name := range in.Data {
		if !acceptSums || !isSums(name) {
			names = append(names, name)
		} else if err := j.openSums(l, name); err != nil {
			return nil, err
		}
	}
	if len(in.Labels) > 0 && len(in.Labels) != len(names) {
		return nil, fmt.Errorf("--labels is given %d times for %d files of rows; give it once for each", len(in.Labels), len(names))
	}
	if err := j.openRows(ctx, l, names); err != nil {
		return nil, err
	}
	if l.sums != nil && l.train != nil {
		return l, datasets.CheckPool(l.schema(), l.train.Schema()) // before the rows are read
	}
	return l, nil
}

func (j *Job) openSums(l *loaded, name string) error {
	f, err := sumsfile.Open(name)
	if errors.Is(err, archive.ErrForeign) {
		return fmt.Errorf("%w; to train on its arrays, unzip it and use the .npy files inside", err)
	} else if err != nil {
		return err
	}
	j.closers = append(j.closers, f)
	l.sums = append(l.sums, f.Stored)
	if f.Schema.Targets != nil {
		j.uses("regress")
	}
	return j.checkSumsSize(l.sums[len(l.sums)-1:], nil)
}

// openRows opens the DATA that are not sums, with the columns of the first sums or else of the first rows.
func (j *Job) openRows(ctx context.Context, l *loaded, names []string) error {
	var like *datasets.Schema
	if l.sums != nil {
		like = &l.sums[0].Schema
	}
	j.Input.forModel = like != nil // no training file has taken the flags yet
	defer func() { j.Input.forModel = false }()

	var trains, tests []datasets.Source
	var empties []emptyPart
	for i, name := range names {
		labels := at(j.Input.Labels, i)
		o, err := j.open(ctx, name, labels, training, like)
		if errors.Is(err, datasets.ErrEmpty) {
			empties = append(empties, emptyPart{labels, err})
			continue
		} else if err != nil {
			return err
		}
		if o.train == nil {
			return fmt.Errorf("%s has only a test part, so there is nothing to train on", name)
		}
		like = cmp.Or(like, new(o.train.Schema()))
		l.pixels, l.textLabels = l.pixels && o.pixels, l.textLabels || o.textLabels
		trains = append(trains, o.train)
		if o.test != nil {
			tests = append(tests, o.test)
		}
	}
	for _, part := range empties {
		if like == nil {
			return part.err // there are no rows at all
		}
		if err := j.checkEmpty(ctx, part, *like); err != nil {
			return err
		}
	}

	var err error
	if len(trains) > 0 {
		l.train, err = datasets.Concat(trains...)
	}
	if len(tests) > 0 && err == nil {
		l.test, err = datasets.Concat(tests...)
	}
	// The reader judges a lone file's classes, and those of sums are judged when they are solved.
	if l.textLabels && len(j.Input.Data) > 1 && l.sums == nil && !j.Input.forSums {
		l.train = classesJudged{l.train}
	}
	return err
}

func at(list []string, i int) string {
	if i < len(list) {
		return list[i]
	}
	return ""
}

func (j *Job) loadTest(ctx context.Context, l *loaded) (err error) {
	switch in := j.Input; {
	case in.TestLabels != "" && in.Test == "":
		return errors.New("--test-labels needs --test")
	case in.Test != "":
		if l.test, err = j.openTest(ctx, in.Test, in.TestLabels, testing, l.schema()); err != nil {
			return err
		}
		return l.schema().Match(l.test.Schema())
	case in.TestSize != 0 && l.sums != nil:
		return errors.New("sums cannot be split; give the test rows with --test")
	case in.TestSize != 0:
		return j.split(ctx, l, in.TestSize)
	}
	return nil
}

// openTest opens rows to score: a set's test part, if it has one.
func (j *Job) openTest(ctx context.Context, name, labels string, r role, like datasets.Schema) (datasets.Source, error) {
	o, err := j.open(ctx, name, labels, r, &like)
	if errors.Is(err, datasets.ErrEmpty) && j.readsPart(r) {
		return noRows(name, like), j.checkEmpty(ctx, emptyPart{labels, err}, like)
	} else if err != nil {
		return nil, err
	}
	rows := o.test
	if rows == nil {
		rows = o.train
	}
	if j.readsPart(r) {
		rows = withLabelName(rows, like)
	}
	return rows, nil
}

// split replaces the test rows with a share of the training rows.
func (j *Job) split(ctx context.Context, l *loaded, fraction float64) error {
	j.uses("seed")
	all := l.train
	held, err := datasets.Load(ctx, all, 1<<22/all.Schema().Features)
	if err != nil {
		return err
	} else if held != nil {
		all = held
	}
	rows, err := datasets.Count(ctx, all)
	if err != nil {
		return err
	}
	train, test, err := datasets.Split(rows, fraction, j.Input.Seed)
	if err != nil {
		return err
	}
	if held != nil {
		l.train, l.test = held.Pick(train), held.Pick(test)
		return nil
	}
	inTest := make([]bool, rows)
	for _, row := range test {
		inTest[row] = true
	}
	l.train = stream.Filter(all, rows, func(row int) bool { return !inTest[row] })
	l.test = stream.Filter(all, rows, func(row int) bool { return inTest[row] })
	return nil
}

// chooseColumns does for arrays and built-in sets what the table reader does for
// files: it applies --columns, or else finds the features of the training rows.
func (j *Job) chooseColumns(source datasets.Source, like *datasets.Schema) (datasets.Source, error) {
	var list []string
	if like == nil || j.Input.forModel {
		list = j.Input.Columns
		j.uses("columns")
	}
	columns, err := roles.ChooseFeatures(source.Schema(), list, like)
	if columns == nil {
		return source, err
	}
	return stream.SelectColumns(source, columns), nil
}
