package input

import (
	"context"

	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/option"
)

// textTable is CSV and its kin, from a file, a pipe or standard input.
var textTable = format{
	claims:     func(p probe) bool { return !p.missing && !p.folder },
	open:       openTable,
	readLabels: readTableLabels,
}

func openTable(ctx context.Context, r *Reader, req request) (opened, error) {
	options := tableOptions(r, req)
	r.tables.MaxMemory = int64(r.MaxMemory)
	var file *table.File
	var err error
	if req.name == standardInput {
		file, err = r.tables.Read(ctx, "standard input", r.Stdin, options)
	} else {
		file, err = r.tables.Open(ctx, req.name, options)
	}
	if err != nil {
		return opened{}, err
	}
	r.Opened = append(r.Opened, file)
	joinsTable := req.purpose == Training && options.Like != nil && options.Like.Width > 0
	if joinsTable && file.Layout().Width > options.Like.Width {
		r.notef("%s has more columns than %s, and the extra ones are not used", req.name, req.like.Name)
	}

	o := opened{Data: Data{Train: file}, hasRoles: true}
	o.settled = func() {
		for _, note := range file.Notes() {
			r.Note(note)
		}
	}
	if !options.Unlabelled {
		o.labels = columnLabels
	}
	return o, nil
}

func tableOptions(r *Reader, req request) table.Options {
	columns := r.rolesFor(req)
	options := table.Options{
		Label: columns.Label, Columns: columns.Columns, Weight: columns.Weight, ID: columns.ID,
		Group: columns.Group,
		Drop:  columns.Drop, Categorical: columns.Categorical, Missing: columns.Missing,
		Classify: columns.Classify, ExactText: columns.ExactText,
		Unlabelled: columns.Unlabelled, Regress: columns.Regress,
		Like: columns.Like, LabelOptional: columns.LabelOptional,

		Header: r.Header, Decimal: r.Decimal, Part: req.part, Threads: r.Threads, Progress: r.Progress,
	}
	r.uses(option.Header, option.Decimal)
	if r.ForSums {
		// On a cluster the limit is all that the process has, so rows in transit get a small share of it.
		options.BlockBytes = int64(r.MaxMemory) / 64
	}
	return options
}

func readTableLabels(ctx context.Context, r *Reader, req request, rows int) (labelFile, error) {
	r.uses(option.Label, option.Decimal, option.Missing)
	// The classes are joined and judged with those of any other files, and not by the reader of this one.
	names, labels, err := table.ReadLabels(ctx, req.labels, rows, table.Options{
		Label: r.Label, Regress: r.regress(req), Like: req.layout(),
		Decimal: r.Decimal, Missing: r.Missing, Part: true, Classify: !r.regress(req), Threads: r.Threads,
	})
	return labelFile{names, labels, columnLabels}, err
}
