package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/remedy"
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/archive"
	"github.com/mnistridge/mnistridge/internal/input"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/internal/sumsfile"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// Input says which rows a command works on, and how to read them.
type Input struct {
	Data []string
	input.Options

	forSums bool // the rows are summed, and more may join them later
}

func (in Input) files() []string { return in.Files(in.Data) }

// flagsOf has the flags that set each option, of those that only some DATA has a use for.
var flagsOf = map[option.Name][]string{
	option.Label:       {"label"},
	option.Columns:     {"columns"},
	option.Drop:        {"drop"},
	option.Categorical: {"categorical"},
	option.Classify:    {"classify"},
	option.Missing:     {"missing"},
	option.ExactText:   {"exact-text"},
	option.Weight:      {"weight"},
	option.ID:          {"id"},
	option.Group:       {"group"},
	option.Regress:     {"regress"},
	option.Header:      {"header", "no-header"},
	option.Decimal:     {"decimal"},
	option.Seed:        {"seed"},
}

// read runs open with a reader of the job's input, and takes charge of what that opens.
func (j *Job) read(open func(*input.Reader) error) error {
	r := &input.Reader{
		Options:   j.Input.Options,
		Threads:   j.Engine.Threads,
		MaxMemory: j.limit(),
		Stdin:     j.Stdin,
		ForSums:   j.Input.forSums,
		Note:      func(note string) { j.notef("%s", remedy.ExplainNote(note)) },
		Fetching:  j.Progress,
	}
	if j.Progress != nil {
		r.Progress = j.advance
	}
	err := open(r)
	j.closers = append(j.closers, r.Opened...)
	j.held += r.Held
	for _, name := range r.Used {
		j.uses(flagsOf[name]...)
	}
	return err
}

// loaded is all of a command's DATA.
type loaded struct {
	train, test datasets.Source
	pixels      bool // the rows are bytes from IDX files
	sums        []sumsfile.Stored
	solved      *datasets.Schema // that of all the sums and rows, once they have been merged and settled
}

// schema returns the columns of the first DATA.
func (l *loaded) schema() datasets.Schema {
	if l.sums != nil {
		return l.sums[0].Schema
	}
	return l.train.Schema()
}

// conform numbers the rows' levels as a model does, for work that hands it their blocks.
func (l *loaded) conform(model *solvers.Model) {
	for _, rows := range []*datasets.Source{&l.train, &l.test} {
		if *rows != nil {
			*rows = datasets.Conform(*rows, model.Schema())
		}
	}
}

// load opens the training and test rows. Sums are DATA only if acceptSums is set.
func (j *Job) load(ctx context.Context, acceptSums bool) (*loaded, error) {
	l := new(loaded)
	err := j.phase(ctx, "load", func(ctx context.Context) error {
		var names []string
		for _, name := range j.Input.Data {
			if !acceptSums || !input.IsArchive(name) {
				names = append(names, name)
			} else if err := j.openSums(l, name); err != nil {
				return err
			}
		}
		return j.read(func(r *input.Reader) error { return l.openRows(ctx, r, names) })
	})
	return l, err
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
	} else {
		j.uses("classify")
	}
	j.uses("exact-text")
	return j.checkSumsSize(l.sums[len(l.sums)-1:], nil)
}

// openRows opens the DATA that are not sums, with the columns of the first sums if there are any, and the test rows.
func (l *loaded) openRows(ctx context.Context, r *input.Reader, names []string) error {
	var summed *datasets.Schema
	if l.sums != nil {
		if r.TestSize != 0 {
			return errors.New("sums cannot be split; give the test rows with --test")
		}
		summed = &l.sums[0].Schema
	}
	data, err := r.Training(ctx, names, summed)
	if err != nil {
		return err
	}
	l.train = data.Train
	if summed != nil && data.Train != nil {
		if err := datasets.CheckPool(*summed, data.Train.Schema()); err != nil { // before the rows are read
			return err
		}
	}
	err = r.AddTest(ctx, &data, l.schema())
	l.train, l.test = data.Train, data.Test
	l.pixels = data.Pixels
	return err
}

// split replaces the test rows with a share of the training rows.
func (j *Job) split(ctx context.Context, l *loaded, fraction float64) error {
	data := input.Data{Train: l.train}
	err := j.read(func(r *input.Reader) error { return r.Split(ctx, &data, fraction) })
	l.train, l.test = data.Train, data.Test
	return err
}

// keepChoices records in sums how their spellings and labels are to be judged when they are solved.
func (j *Job) keepChoices(s *sums.Sums) {
	if j.Input.Classify || j.Input.ExactText {
		s.Schema.Layout = s.Schema.Like()
		s.Schema.Layout.Classify = s.Schema.Layout.Classify || j.Input.Classify
		s.Schema.Layout.ExactText = s.Schema.Layout.ExactText || j.Input.ExactText
	}
}

// checkClasses returns an error if the classes of sums may be measurements.
func checkClasses(s *sums.Sums) error {
	layout := s.Schema.Like()
	if layout.Classify || s.Classes == nil {
		return nil
	}
	fromColumn := s.Schema.Label != "" || len(layout.LabelAt) > 0
	return roles.CheckClasses(s.Classes, s.Schema.Rows, fromColumn)
}
