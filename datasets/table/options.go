package table

import (
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// maxLineBytes is the length of the longest row. A table is also held to
// the limits on any data set.
const maxLineBytes = 32 << 20

// A Header says whether the first row names the columns.
type Header int

// The choices of header.
const (
	HeaderAuto Header = iota
	HeaderYes
	HeaderNo
)

// Options say how to read a table. The zero value suits most files.
//
// A column is given by its name, in any letter case, or else by its number in
// the file, from 1.
type Options struct {
	Header  Header
	Decimal byte // '.' or ',', or zero to find it from the first rows

	Label      []string // the label column; with Regress there may be several
	Unlabelled bool     // the file has no label column
	Regress    bool     // labels are real-valued targets, not classes
	Columns    []string // the features, also as ranges such as 2-5; nil means all the rest
	Drop       []string // columns to leave out, written as Columns are
	Weight     string   // a column of row weights
	ID         string   // a column of text that identifies each row
	Group      string   // in place of ID, a column for [datasets.Groups]; it is never a feature

	Categorical []string // features that are categories, whatever they hold
	Classify    bool     // labels are classes, however they look
	// Missing has the spellings of a missing cell, in any letter case, in place of NA, N/A, NaN, null, ? and
	// spreadsheets' errors. An empty cell is always missing, so {""} leaves only that.
	Missing   []string
	ExactText bool // look-alike classes and levels, such as Spam and SPAM, stay apart

	// Like makes the file a test set: its features are those of the training
	// file with this layout, which is its schema's.
	Like *datasets.Layout
	// LabelOptional, with Like, is for prediction: the label column may be
	// empty or absent, and blocks have no labels.
	LabelOptional bool

	// Part says that the file is only a part of the data. Its labels may then be in its folder's
	// name, as when Spark or Hive has partitioned a table into folders such as label=cat.
	// If it is opened alone, it is read as by a [Group] that is Unfinished.
	Part bool

	// BlockBytes, if not zero, is about the most text to parse at a time. Its
	// numbers may take four times as much memory.
	BlockBytes int64

	// MaxMemory is the limit on a program's memory, of which the parsed rows may take an eighth. The others are
	// parsed again for each pass. The default is half of the memory that the machine, or its container, has.
	MaxMemory int64

	Threads int // zero means GOMAXPROCS
	// Progress, if not nil, is told after each block how many bytes of
	// uncompressed text this pass has read.
	Progress func(done, total int64)

	delimiter byte // if it is known
}

// request returns the options that give the columns their roles.
func (o Options) request() roles.Request {
	return roles.Request{
		Label: o.Label, Columns: o.Columns, Weight: o.Weight, ID: o.ID, Group: o.Group,
		Drop: o.Drop, Categorical: o.Categorical, Classify: o.Classify, Missing: o.Missing, ExactText: o.ExactText,
		Unlabelled: o.Unlabelled, Regress: o.Regress, Like: o.Like, LabelOptional: o.LabelOptional,
	}
}

// inherited returns the options with those that the training file was read with, where they leave one open.
func (o Options) inherited() Options {
	if like := o.Like; like != nil {
		o.Classify = o.Classify || like.Classify
		o.ExactText = o.ExactText || like.ExactText
		if len(o.Missing) == 0 {
			o.Missing = like.Missing
		}
	}
	return o
}

func (o Options) check() error {
	if o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',' {
		return errors.New("the decimal mark must be a point or a comma")
	}
	return o.request().Check()
}
