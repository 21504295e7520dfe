package table

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/linalg"
)

// A partition is a column that Spark or Hive took out of a table. They keep the
// rows that share its value in a folder named name=value.
type partition struct{ name, value string }

// missingPartition is the value that they write for a null or empty cell.
const missingPartition = "__HIVE_DEFAULT_PARTITION__"

// partitionsOf returns the partitions of the folders that lead directly to a file.
func partitionsOf(path string) (partitions []partition) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for folder := filepath.Dir(path); ; folder = filepath.Dir(folder) {
		name, value, found := strings.Cut(filepath.Base(folder), "=")
		if !found || name == "" {
			return partitions
		}
		partitions = append(partitions, partition{unescape(name), unescape(value)})
	}
}

// A folderLabel is a partition that gives all of a file's rows their class or target.
type folderLabel struct {
	name    string
	regress bool
	missing bool // so the rows are skipped
	class   string
	target  float64
}

// findFolderLabel makes the file an unlabelled one, if its label is a partition.
func (f *File) findFolderLabel() error {
	opts := f.opts
	if opts.Unlabelled || opts.LabelOptional {
		return nil
	}
	p, err := f.head.labelPartition(opts)
	if p == nil {
		return err
	}
	if f.folderLabel, err = newFolderLabel(*p, opts.request().HasTargets(), opts.Missing); err != nil {
		return f.head.Errorf("the %s in its folder's name %w", phrase.Quote(p.name), err)
	}
	f.opts.Label = nil
	f.opts.Unlabelled = true
	return nil
}

// labelPartition returns the partition that is the label, or nil if a column is.
func (h *head) labelPartition(opts Options) (*partition, error) {
	// A column that the file still has is read from the file.
	partitions := slices.DeleteFunc(partitionsOf(h.File), func(p partition) bool {
		column, _ := h.Named(p.name)
		return column != roles.None
	})
	if len(partitions) == 0 {
		return nil, nil
	}
	wanted := opts.Label
	if wanted == nil && opts.Like != nil {
		if h.Names == nil && len(opts.Like.LabelAt) > 0 {
			return nil, nil // the label is found by its place
		}
		wanted = opts.Like.LabelNames
	}
	if wanted == nil && opts.Like == nil {
		if !opts.Part {
			return nil, nil // a whole table has more than one class
		}
		return h.defaultLabelPartition(partitions)
	}
	for _, p := range partitions {
		if !slices.ContainsFunc(wanted, func(name string) bool { return roles.Fold(name) == roles.Fold(p.name) }) {
			continue
		}
		if len(wanted) > 1 {
			return nil, h.Errorf("%s is in its folder's name, so it must be the only target", phrase.Quote(p.name))
		}
		return &p, nil
	}
	return nil, nil
}

// defaultLabelPartition is labelPartition when no label is named. The rule that
// the label is the last column cannot serve, since that may be a partition.
func (h *head) defaultLabelPartition(partitions []partition) (*partition, error) {
	var names []string
	var likely []partition
	for _, p := range partitions {
		names = append(names, p.name)
		if roles.IsSureLabelName(p.name) {
			likely = append(likely, p)
		}
	}
	column := h.NamedLabel(h.DataColumns())
	switch {
	case len(likely) == 1 && column == roles.None:
		return &likely[0], nil
	case len(likely) == 0 && column != roles.None:
		return nil, nil
	}
	const message = "the label may be one of its columns, or a partition in its folder's name (%s)"
	return nil, option.Mends(h.Errorf(message, phrase.List(names)), option.Label)
}

func newFolderLabel(p partition, regress bool, missing cell.Missing) (*folderLabel, error) {
	value := strings.TrimSpace(p.value)
	if value == missingPartition || missing.Has(value) && !missing.MayBeName(value) {
		return &folderLabel{name: p.name, regress: regress, missing: true}, nil
	}
	if regress {
		target, ok := cell.Format{Point: '.'}.Number(value)
		if !ok || finite.Not(target) {
			return nil, fmt.Errorf("is %s, and a target must be a finite number", phrase.Quote(value))
		}
		return &folderLabel{name: p.name, regress: true, target: target}, nil
	}
	var index classname.Index
	if _, err := index.Add(classname.Of(norm.NFC.String(value))); err != nil {
		return nil, fmt.Errorf("is no class: %w", err)
	}
	return &folderLabel{name: p.name, class: index.Names()[0]}, nil
}

// describe adds the label to a schema that has none.
func (l *folderLabel) describe(schema *datasets.Schema) {
	schema.Layout.LabelNames = []string{l.name}
	if !l.regress {
		schema.Label = l.name
	} else {
		schema.Targets = []string{l.name}
	}
}

// fill gives every row of a block the label.
func (l *folderLabel) fill(block *datasets.Block) {
	rows := block.Len()
	if !l.regress {
		block.Labels, block.Classes = make([]int32, rows), []string{l.class}
	} else {
		block.Targets = linalg.Dense{Rows: rows, Cols: 1, Stride: 1, Data: slices.Repeat([]float64{l.target}, rows)}
	}
}
