package mnistridge

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/input"
	"github.com/mnistridge/mnistridge/internal/option"
)

// Options say how to open data. The zero value suits most, and an option that the data has no use for is an error.
//
// A column is given by its name, in any letter case, or else by its number, from 1.
type Options struct {
	// Label is a table's label column; with Regress there may be several. The default is
	// one named label, class, target or y, and otherwise the last.
	Label []string
	// Labels has a file of labels, as text or .npy, for each file of rows. Patterns are expanded here too.
	Labels  []string
	Regress bool     // labels are real-valued targets, not classes
	Columns []string // the features, also as ranges such as 2-5; nil means all the rest
	Drop    []string // columns to leave out, written as Columns are
	Weight  string   // a table's column of row weights
	ID      string   // a table's column of text that identifies each row
	Group   string   // in place of ID, a table's column for [datasets.Groups]; it is never a feature

	Categorical []string // a table's columns that are categories, whatever they hold
	Classify    bool     // labels are classes, however they look
	// Missing has the spellings of a table's missing cells, in any letter case, in place of NA, N/A, NaN, null, ?
	// and spreadsheets' errors. An empty cell is always missing, so {""} leaves only that.
	Missing   []string
	ExactText bool // look-alike classes and levels, such as Spam and SPAM, stay apart

	Header  table.Header // whether a table's first row names the columns, where that is unclear
	Decimal byte         // a table's decimal mark, '.' or ',', where that is unclear

	// Test is one name, not a pattern, for test rows, which are matched to the training columns.
	// TestLabels is their file of labels.
	Test, TestLabels string
	// TestSize, in place of Test, holds out the rows that scikit-learn's
	// train_test_split(test_size=TestSize, random_state=Seed) does.
	TestSize float64
	// Seed also drives the built-in sets that are generated.
	Seed uint32

	// Like opens rows for a model that has this schema. They are matched to its columns, and go in [Data.Test].
	// A set that has two parts gives its test part.
	Like *datasets.Schema
	// LabelOptional, with Like, is for prediction: the rows need no labels.
	LabelOptional bool

	Stdin   io.Reader // what "-" stands for; the default is [os.Stdin]
	Threads int       // the most goroutines that read; the default is GOMAXPROCS
	// MaxMemory is the most bytes that unpacked IDX files may take. Parsed tables are kept in up to an eighth of it.
	// The default is half of the memory that the machine, or its container, has.
	MaxMemory int64
}

func (o Options) check() error {
	asksForTest := o.Test != "" || o.TestLabels != "" || o.TestSize != 0
	switch {
	case o.Like != nil && asksForTest:
		return errors.New("with Like the rows are the test rows, so Test, TestLabels and TestSize do not apply")
	case o.Like == nil && o.LabelOptional:
		return errors.New("the option LabelOptional needs Like, the schema of the model that is to predict")
	case o.Like != nil && (o.Like.Features < 1 || o.Like.Columns != nil && len(o.Like.Columns) != o.Like.Features):
		return errors.New("the option Like must be a model's schema, with features, and a name for each or none")
	case !slices.Contains([]table.Header{table.HeaderAuto, table.HeaderYes, table.HeaderNo}, o.Header):
		return fmt.Errorf("the option Header is %v, which is none of its three values", o.Header)
	}
	return nil
}

// checkUsed refuses an option that was set to no effect.
func (o Options) checkUsed(used []option.Name, data string) error {
	for _, given := range []struct {
		name  option.Name
		isSet bool
	}{
		{option.Label, len(o.Label) > 0},
		{option.Regress, o.Regress},
		{option.Columns, len(o.Columns) > 0},
		{option.Drop, len(o.Drop) > 0},
		{option.Categorical, len(o.Categorical) > 0},
		{option.Classify, o.Classify},
		{option.Missing, len(o.Missing) > 0},
		{option.ExactText, o.ExactText},
		{option.Weight, o.Weight != ""},
		{option.ID, o.ID != ""},
		{option.Group, o.Group != ""},
		{option.Header, o.Header != table.HeaderAuto},
		{option.Decimal, o.Decimal != 0},
	} {
		if given.isSet && !slices.Contains(used, given.name) {
			return fmt.Errorf("the option %s does not apply to %s", given.name, data)
		}
	}
	return nil
}

func (o Options) reader() *input.Reader {
	return &input.Reader{
		Options: input.Options{
			Label: o.Label, Labels: expand(o.Labels), Regress: o.Regress,
			Columns: o.Columns, Weight: o.Weight, ID: o.ID, Group: o.Group,
			Drop: o.Drop, Categorical: o.Categorical, Classify: o.Classify, Missing: o.Missing, ExactText: o.ExactText,
			Header: o.Header, Decimal: o.Decimal,
			Test: o.Test, TestLabels: o.TestLabels, TestSize: o.TestSize, Seed: o.Seed,
		},
		Stdin:     cmp.Or[io.Reader](o.Stdin, os.Stdin),
		Threads:   o.Threads,
		MaxMemory: budget.Limit(o.MaxMemory),
	}
}
